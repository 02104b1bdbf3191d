#include "analysis/summary/setup.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analysis/summary/advice.h"
#include "timeline/facts.h"
#include "timeline/machine.h"
#include "util/text.h"
#include "util/time.h"

/* An overhead counts from this share of the frames' time, and from this many samples. */
#define LEAST_SHARE 0.01
#define LEAST_SAMPLES 10
/* Waits, signals and reads in Wine's log. */
#define HEAVY_EVENTS_PER_S 2000

struct checker {
    setup_list *faults;
    struct strtab *strings;
    const struct timeline *timeline;
};

static const char *const names[] = {
#define X(id, name) name,
    SETUP_FAULTS(X)
#undef X
};

/* The first evidence of a fault counts, so the best is sought first. Each overlay is its own. */
static __attribute__((format(printf, 3, 4))) struct setup_fault *
add(struct checker *checker, enum setup_id id, const char *format, ...)
{
    static const enum owner owners[] = {
        [SETUP_SOFTWARE_GPU] = OWNER_DRIVER, [SETUP_OVERLAY] = OWNER_OVERLAY,
        [SETUP_CLOCK_SOURCE] = OWNER_KERNEL, [SETUP_POWER_SAVING] = OWNER_HARDWARE,
        [SETUP_SPLIT_LOCK] = OWNER_KERNEL,
    };
    va_list args;

    vec_foreach (fault, checker->faults) {
        if (fault->id == names[id] && id != SETUP_OVERLAY)
            return fault;
    }
    va_start(args, format);
    const char *text = strtab_get(checker->strings, strtab_vprintf(checker->strings, format, args));
    va_end(args);
    vec_push(checker->faults,
             (struct setup_fault){names[id], text, advice_for_setup(id, ""), owners[id],
                                  (double)NAN, id == SETUP_SOFTWARE_GPU});
    return vec_last(checker->faults);
}

static bool matches(const char *pattern, const char *text)
{
    return text && !fnmatch(pattern, text, FNM_EXTMATCH);
}

static void check_power(struct checker *checker)
{
    const char *profile = facts_find(checker->timeline, MACHINE_FACT_PLATFORM_PROFILE);
    const char *preference = facts_find(checker->timeline, MACHINE_FACT_ENERGY_PREFERENCE);

    if (matches("@(low-power|quiet|cool)", profile))
        add(checker, SETUP_POWER_SAVING, "The power profile is %s", profile);
    if (matches("power", preference))
        add(checker, SETUP_POWER_SAVING, "The CPU's energy preference is to save power");
    /* A driver that takes a preference calls its usual mode powersave. */
    if (!preference && matches("powersave", facts_find(checker->timeline, MACHINE_FACT_GOVERNOR)))
        add(checker, SETUP_POWER_SAVING,
            "The powersave governor holds the CPU at its lowest clock");
}

static void check_facts(struct checker *checker, bool may_run_wine)
{
    const char *clock = facts_find(checker->timeline, MACHINE_FACT_CLOCK_SOURCE);
    const char *validation = facts_find(checker->timeline, "validation_switch");
    const char *logging = facts_find(checker->timeline, "logging_switch");

    if (validation)
        add(checker, SETUP_VALIDATION, "%s switches the validation layer on", validation);
    if (logging && may_run_wine)
        add(checker, SETUP_LOGGING, "%s switches verbose logging on", logging);
    if (matches("@(hpet|acpi_pm|pit|?(refined-)jiffies)", clock))
        add(checker, SETUP_CLOCK_SOURCE,
            "The clock source is %s, so each reading of the time is a slow system call", clock);
    check_power(checker);
}

void setup_check_facts(setup_list *faults, struct strtab *strings, const struct timeline *timeline)
{
    check_facts(&(struct checker){faults, strings, timeline}, true);
}

/* A program may open a software device only to ask what it can do. */
static void check_gpu(struct checker *checker, const struct gpu_use *gpu)
{
    vec_foreach (device, &gpu->devices) {
        if (!matches("@(llvmpipe|SwiftShader)*", strtab_get(checker->strings, device->name)))
            return;
    }
    if (gpu->devices.count)
        add(checker, SETUP_SOFTWARE_GPU, "The CPU does the GPU's work, in %s",
            strtab_get(checker->strings, gpu->devices.items->name));
}

static void check_overhead(struct checker *checker, const struct overheads *overheads,
                           const struct overhead_time *time)
{
    static const struct {
        enum setup_id id;
        const char *subject;
    } kinds[] = {
        [OVERHEAD_VALIDATION] = {SETUP_VALIDATION, "The validation layer"},
        [OVERHEAD_OVERLAY] = {SETUP_OVERLAY, "The overlay "},
        [OVERHEAD_LOGGING] = {SETUP_LOGGING, "Logging by Wine, DXVK or vkd3d"},
    };

    if (time->samples < LEAST_SAMPLES || time->ns < LEAST_SHARE * overheads->frames_ns)
        return;

    double ms = time->ns / NS_PER_MS / (double)overheads->frame_count;
    struct setup_fault *fault =
        add(checker, kinds[time->kind].id, "%s%s takes %.2f ms of a frame (%.0f%%)",
            kinds[time->kind].subject, time->module, ms, 100 * time->ns / overheads->frames_ns);
    fault->frame_ms = ms;
    fault->advice = advice_for_setup(kinds[time->kind].id, time->module);
}

static void check_modules(struct checker *checker)
{
    vec_foreach (binary, &checker->timeline->profile.binaries) {
        if (overhead_is_validation(basename(strtab_get(checker->strings, binary->path))))
            add(checker, SETUP_VALIDATION, "The validation layer is on");
    }
}

static void check_wine_log(struct checker *checker)
{
    struct span span = {INT64_MAX, 0};
    uint64_t count = 0;

    vec_foreach (slice, &checker->timeline->slices) {
        if (slice->category == CATEGORY_WINE_WAIT || slice->category == CATEGORY_WINE_SIGNAL ||
            slice->category == CATEGORY_WINE_IO) {
            span = (struct span){MIN(span.begin_ns, slice->begin_ns),
                                 MAX(span.end_ns, slice->begin_ns)};
            count++;
        }
    }

    double rate = (double)count * NS_PER_S / (double)MAX(span.end_ns - span.begin_ns, NS_PER_S);
    if (rate >= HEAVY_EVENTS_PER_S)
        add(checker, SETUP_LOGGING, "Wine logs %s waits, signals and reads a second",
            text_count((uint64_t)rate).text);
}

/* Most machines that can punish split locks never see one. */
static void check_split_lock(struct checker *checker, const struct hitch *hitch)
{
    if (hitch->condition == CONDITION_SPLIT_LOCK && hitch->advice)
        add(checker, SETUP_SPLIT_LOCK, "The kernel slows the game down for its split locks");
}

static bool is_translated(const struct checker *checker, const struct gpu_use *gpu)
{
    vec_foreach (device, &gpu->devices) {
        if (matches("@(DXVK|vkd3d)", strtab_get(checker->strings, device->engine)))
            return true;
    }
    return false;
}

void setup_find(struct analysis *analysis, const struct overheads *overheads)
{
    struct report *report = analysis->report;
    struct checker checker = {&report->setup, &report->strings, analysis->timeline};
    bool has_wine = analysis->timeline->wine_ids.bindings.count;

    if (report->processes.count)
        check_gpu(&checker, &report->processes.items->gpu);
    vec_foreach (time, &overheads->times)
        check_overhead(&checker, overheads, time);
    check_modules(&checker);
    check_wine_log(&checker);
    vec_foreach (process, &report->processes) {
        has_wine |= is_translated(&checker, &process->gpu);
        vec_foreach (hitch, &process->hitches)
            check_split_lock(&checker, hitch);
        vec_foreach (slowdown, &process->slowdowns)
            check_split_lock(&checker, &slowdown->blame);
    }
    check_facts(&checker, has_wine);
}
