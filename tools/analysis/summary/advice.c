#include "analysis/summary/advice.h"

#include <fnmatch.h>

#include "analysis/summary/overheads.h"

#define ON(cause) (1u << CAUSE_##cause)
#define ON_THREAD (ON(CPU) | ON(IO) | ON(BLOCKED) | ON(PRESENT))

/* A hitch matches if it has the condition, or else one of the causes, and fits each later field
 * that is set. Patterns are fnmatch()'s. */
struct rule {
    struct advice advice;
    enum setup_id setup; /* the fault of a whole run that gets this advice too */
    enum condition condition;
    unsigned causes;
    enum owner owner;
    enum overhead overhead;
    bool needs_wine;
    const char *culprit;
    const char *module, *function; /* of any frame of its stack */
    bool (*test)(const struct hitch *hitch);
};

static bool is_over_budget(const struct hitch *hitch)
{
    return hitch->heap && hitch->heap->usage > hitch->heap->budget;
}

static bool is_jit(const struct hitch *hitch)
{
    return hitch->jit;
}

static bool is_late_on_display(const struct hitch *hitch)
{
    return hitch->measure != MEASURE_FRAME;
}

static bool has_own_rival(const struct hitch *hitch)
{
    return hitch->rival;
}

#define FEWER_THREADS                                                                              \
    "Run fewer busy threads, or lower the priority of those that no frame waits for."
#define FEWER_CHANGES "Create resources and change state less often in a frame."

/* The first that matches counts. */
static const struct rule rules[] = {
    {{"Install the GPU's Vulkan driver; `qprof doctor` says what is missing.",
      "Do not judge GPU times by this run."},
     .setup = SETUP_SOFTWARE_GPU},
    {{"See why the kernel gave up the TSC (`dmesg | grep -i tsc`); a firmware update may restore "
      "it.",
      "Read the clock less often."},
     .setup = SETUP_CLOCK_SOURCE},

    {{"Record with a lower --frequency, or on a machine with a CPU to spare.", NULL},
     .condition = CONDITION_CPU_RIVAL,
     .owner = OWNER_QPROF},
    {{"Let other qprof commands finish before you record.", NULL},
     .condition = CONDITION_CPU_RIVAL,
     .culprit = "qprof"},
    {{"That is a thread of the kernel: pause large downloads, copies and updates, which keep such "
      "threads busy.",
      NULL},
     .condition = CONDITION_CPU_RIVAL,
     .owner = OWNER_KERNEL},
    {{"That program puts the frames on the screen: play in full screen, and stop any screen "
      "recording.",
      NULL},
     .condition = CONDITION_CPU_RIVAL,
     .owner = OWNER_COMPOSITOR},
    {{"Close or pause that program while you play.", NULL}, .condition = CONDITION_CPU_RIVAL},
    {{"Raise the CPU limit of the container or service that the game runs in.",
      "Size thread pools by the cgroup's cpu.max, not by the number of CPUs."},
     .condition = CONDITION_CPU_QUOTA},
    {{"Give the virtual machine CPUs of its own.", NULL}, .condition = CONDITION_CPU_STOLEN},
    {{"Choose the performance power profile, plug the machine in, and check its cooling.", NULL},
     SETUP_POWER_SAVING,
     .condition = CONDITION_CPU_CLOCK},
    {{"Keep the game on the fast cores, with taskset or GameMode.",
      "Do not pin a thread that frames wait for to an efficiency core."},
     .condition = CONDITION_SLOW_CORE},
    {{"Free some memory by closing other programs, or raise the game's memory limit.",
      "Use less memory, and allocate it before it is needed in a frame."},
     .condition = CONDITION_RECLAIM},
    {{"Close other programs, so that the game is not swapped out.", "Use less memory."},
     .condition = CONDITION_SWAP},
    {{"Run `sudo sysctl kernel.split_lock_mitigate=0`, or use GameMode.",
      "Align atomic variables, so that none crosses a cache line."},
     SETUP_SPLIT_LOCK,
     .condition = CONDITION_SPLIT_LOCK},
    {{"Close or pause what else uses the GPU, such as a browser or a recorder.", NULL},
     .condition = CONDITION_GPU_RIVAL},
    {{"Check the GPU's cooling and power limit; on amdgpu, try the 3D_FULL_SCREEN power profile.",
      NULL},
     .condition = CONDITION_GPU_CLOCK},
    {{"Lower the texture quality, and close other programs that hold video memory.",
      "Stay within the budget that VK_EXT_memory_budget gives."},
     .condition = CONDITION_GPU_EVICTION},

    {{"Take the validation layer out of VK_INSTANCE_LAYERS and the launch options.",
      "Profile and ship without validation."},
     SETUP_VALIDATION,
     .causes = ON_THREAD | ON(COMPILE),
     .overhead = OVERHEAD_VALIDATION},
    {{"Unset PROTON_LOG, WINEDEBUG, DXVK_LOG_LEVEL and VKD3D_DEBUG, and record without "
      "--wine-log.",
      NULL},
     SETUP_LOGGING,
     .causes = ON_THREAD,
     .overhead = OVERHEAD_LOGGING},
    {{"Switch Steam's overlay off, or put LD_PRELOAD=\"\" before %command% in the launch options.",
      NULL},
     SETUP_OVERLAY,
     .causes = ON_THREAD,
     .owner = OWNER_OVERLAY,
     .module = "gameoverlayrenderer*"},
    {{"Turn off MangoHud's readings of clocks, power and throttling, or run without it.", NULL},
     SETUP_OVERLAY,
     .causes = ON_THREAD,
     .owner = OWNER_OVERLAY,
     .module = "libMangoHud*"},
    {{"Run without that overlay or layer.", NULL},
     SETUP_OVERLAY,
     .causes = ON_THREAD,
     .owner = OWNER_OVERLAY},
    {{"Record with a lower --frequency, and report this as a bug in qprof.", NULL},
     .causes = ON_THREAD,
     .owner = OWNER_QPROF},

    {{"It should not recur once the shader is cached: keep the shader cache on.",
      "Create pipelines while loading or on another thread, and keep a VkPipelineCache."},
     .causes = ON(COMPILE)},
    {{NULL, "Warm that code up while loading, or compile it ahead of time."},
     .causes = ON(CPU),
     .test = is_jit},
    {{NULL, "Allocate less in each frame, or turn incremental garbage collection on."},
     .causes = ON(CPU) | ON(BLOCKED),
     .function = "@(GC_@(gcollect|try_to_collect*|collect_or_expand|stop_world)|mono_gc_collect|"
                 "sgen_perform_collection|il2cpp_gc_collect|@(WKS|SVR)::GCHeap::GarbageCollect*|"
                 "v8::internal::Heap::CollectGarbage*)"},
    {{"SDL is scanning for input devices: try a newer SDL, and unplug what you do not use.",
      "Ship an SDL that learns of new devices from udev."},
     .causes = ON(BLOCKED),
     .module = "libSDL*",
     .function = "*(_)?(libc_|GI___)close?(_nocancel)"},
    {{"Turn that log off, or move it to a faster disk.", "Write logs from another thread."},
     .causes = ON(IO),
     .culprit = "*.log"},
    {{"Move the game to a faster disk, and pause downloads and backups.",
      "Read and write files ahead of time, on a thread that no frame waits for."},
     .causes = ON(IO)},
    {{"Lower the texture quality: the game wants more video memory than there is.",
      "Stay within the budget that VK_EXT_memory_budget gives."},
     .causes = ON(GPU),
     .test = is_over_budget},
    {{"Lower the resolution or the graphics settings.",
      "Make that GPU work cheaper, or spread it over several frames."},
     .causes = ON(GPU)},
    {{"Limit the frame rate to the display's rate or to half of it, or turn variable refresh on.",
      "Pace frames by the display, with FIFO or present timing."},
     .causes = ON(PRESENT),
     .owner = OWNER_GAME,
     .test = is_late_on_display},
    {{"Play in full screen, which can bypass the compositor, or change vsync or the frame "
      "limiter.",
      NULL},
     .causes = ON(PRESENT),
     .test = is_late_on_display},
    {{"Under Proton, try fewer CPUs with WINE_CPU_TOPOLOGY.", FEWER_THREADS},
     .causes = ON(PREEMPTED),
     .needs_wine = true,
     .test = has_own_rival},
    {{NULL, FEWER_THREADS}, .causes = ON(PREEMPTED), .test = has_own_rival},

    {{"Try a newer Proton or Wine, with ntsync if the kernel has it.",
      "Make fewer calls that go through wineserver in a frame."},
     .causes = ON(CPU) | ON(BLOCKED),
     .owner = OWNER_WINE,
     .module = "wineserver*"},
    {{"Try another version of Proton or Wine, and report it there with this capture.", NULL},
     .causes = ON(CPU),
     .owner = OWNER_WINE},
    {{"Try another version of that library, and report it there with this capture.", FEWER_CHANGES},
     .causes = ON(CPU),
     .owner = OWNER_TRANSLATION,
     .module = "@(zink_dri|libgallium|libdxvk)*"},
    {{"Try another version of Proton, DXVK or vkd3d-proton, and report it there with this capture.",
      FEWER_CHANGES},
     .causes = ON(CPU),
     .owner = OWNER_TRANSLATION},
    {{"Try a newer graphics driver.",
      "Make that Vulkan call less often, or on a thread that no frame waits for."},
     .causes = ON(CPU),
     .owner = OWNER_DRIVER},
    {{"Send the game's developer this capture (`qprof pack`).",
      "Make it faster, spread it over frames, or let no frame wait for it."},
     .causes = ON(CPU),
     .owner = OWNER_GAME},
};

static bool matches(const char *pattern, const char *text)
{
    return !pattern || !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool stack_matches(const struct report *report, stack_id stack, const char *pattern,
                          const char *(*text_of)(const struct report *report, stack_id stack))
{
    while (stack && !matches(pattern, text_of(report, stack)))
        stack = profile_caller(&report->stacks, stack);
    return !pattern || stack;
}

static bool runs_under_wine(const struct report *report)
{
    vec_foreach (binary, &report->stacks.binaries) {
        if (matches("?(*/)ntdll.@(so|dll)*", report_text(report, binary->path)))
            return true;
    }
    return report->timeline->wine_ids.bindings.count;
}

static bool fits(const struct rule *rule, const struct report *report, const struct hitch *hitch,
                 enum overhead overhead)
{
    return rule->condition == hitch->condition &&
           (rule->condition || rule->causes & 1u << hitch->cause) &&
           (!rule->owner || rule->owner == hitch->owner) &&
           (!rule->overhead || rule->overhead == overhead) && (!rule->test || rule->test(hitch)) &&
           (!rule->needs_wine || runs_under_wine(report)) &&
           matches(rule->culprit, hitch->culprit) &&
           stack_matches(report, hitch->stack, rule->module, report_module) &&
           stack_matches(report, hitch->stack, rule->function, report_function);
}

const struct advice *advice_for_hitch(struct analysis *analysis, const struct hitch *hitch)
{
    const char *module;

    if (hitch->confidence < LIKELY_CONFIDENCE)
        return NULL;

    enum overhead overhead = overhead_of(analysis, hitch->stack, &module);
    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        if (fits(&rules[i], analysis->report, hitch, overhead))
            return &rules[i].advice;
    }
    return NULL;
}

const struct advice *advice_for_freeze(const struct freeze *freeze)
{
    static const struct advice on_gpu = {
        "Look for a GPU reset in `dmesg`, and try a newer graphics driver.",
        "Look in that GPU work for an endless loop, or a semaphore that is never signalled."};
    static const struct advice on_slow_gpu = {
        "The GPU may only have been slow: wait longer, or lower the graphics settings.",
        "Make that GPU work cheaper. If it never ends, look in it for an endless loop."};
    static const struct advice on_no_cpu = {"Close or pause other programs that use the CPUs.",
                                            NULL};
    static const struct advice on_thread = {
        "Send the game's developer this capture (`qprof pack`).",
        "`qprof open` shows what each thread was doing when the frames stopped."};

    if (freeze->blame.executor.queue)
        return freeze->may_be_slow_gpu ? &on_slow_gpu : &on_gpu;
    return freeze->blame.cause == CAUSE_PREEMPTED ? &on_no_cpu : &on_thread;
}

const struct advice *advice_for_setup(enum setup_id id, const char *module)
{
    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        if (rules[i].setup == id && matches(rules[i].module, module))
            return &rules[i].advice;
    }
    return NULL;
}
