#include "link/index/functions.h"

#include <fnmatch.h>
#include <string.h>

#include "util/alloc.h"

/* Patterns are fnmatch()'s, with alternatives as in "@(a|b)". Those are slow after a "*", since
 * glibc then parses them again at each letter. */
struct rule {
    unsigned traits;
    enum owner owner;
    const char *pattern;
};

/* By the file's name, in any letter case, as Windows has it. The first that matches counts. */
static const struct rule modules[] = {
    {TRAIT_GENERIC, OWNER_UNKNOWN,
     "@(@(libc|libm|libmvec|libpthread|librt|libdl|libvulkan)@(.so*|-[0-9]*.so)|ld-*.so*|"
     "libstdc++*|libc++*|libgcc_s*|lib@(a|l|t|ub)san.so*|\\[vdso*|linux-vdso*|ucrtbase.*|"
     "msvc[pr]*|vcruntime*|"
     "libwinpthread*)"},
    {TRAIT_GENERIC, OWNER_UNKNOWN, "lib@(GL|GLX|EGL|OpenGL|GLdispatch).so*"}, /* only dispatch */
    /* These run the loops and tasks that a compiler or a template hands them. */
    {TRAIT_GENERIC, OWNER_UNKNOWN, "@(lib@(gomp|omp|iomp5|tbb)@(.so*|-*|[0-9]*)|vcomp[0-9]*.dll)"},
    /* An interpreter works for the script that it runs. */
    {TRAIT_GENERIC, OWNER_UNKNOWN, "@(?(lib)python[0-9]*|libruby*|liblua*)"},
    {TRAIT_GENERIC, OWNER_WINE,
     "@(@(ntdll|kernel32|kernelbase|win32u|winevulkan|vulkan-1).*|wow64*|wine*-preloader)"},
    {0, OWNER_WINE, "@(wineserver*|wine@(x11|wayland|pulse|alsa).*|@(user32|gdi32).dll)"},
    {TRAIT_VULKAN_DRIVER | TRAIT_SOFTWARE_GPU, OWNER_DRIVER,
     "@(libvulkan_lvp|libvk_swiftshader).so*"},
    {TRAIT_SHADER_COMPILER, OWNER_DRIVER, "libnvidia-@(gpucomp|glvkspirv|rtcore).so*"},
    {TRAIT_VULKAN_DRIVER, OWNER_DRIVER,
     "@(libvulkan_*|amdvlk*|libnvidia-glcore.*|libGLX_nvidia.*)"},
    {TRAIT_GENERIC, OWNER_UNKNOWN, "libnvidia-ml.*"}, /* whoever polls it is to blame */
    {0, OWNER_DRIVER, "@(libdrm*|libnvidia-*|lib@(GLX|EGL)_mesa.*)"},
    {TRAIT_SHADER_COMPILER, OWNER_TRANSLATION, "@(libvkd3d*shader*|libdxil-spirv*)"},
    {0, OWNER_TRANSLATION,
     "@(@(d3d[0-9]*|dxgi|wined3d).dll*|libvkd3d*|libdxvk*|zink_dri.so|libgallium*)"},
    {0, OWNER_OVERLAY,
     "@(libMangoHud*|gameoverlayrenderer*|libvkbasalt*|librenderdoc*|"
     "libVkLayer_@(MESA_overlay|khronos_validation|gfxreconstruct)*)"},
    {TRAIT_LLVM, OWNER_UNKNOWN, "libLLVM*"},
    {TRAIT_JIT_COMPILER, OWNER_GAME, "libclrjit.so"}, /* .NET ships it without symbols */
};

/* The names that languages reserve, whose code is as often linked or inlined into the program. */
static const char reserved_names[] =
    "@(mem@(cpy|set|cmp|move|chr)|str@(len|cmp|cpy|ncmp)|@(m|c|re)alloc|free|"
    "operator @(new|delete)*|"
    "?(<)@(std|core|alloc)::*|__[a-z]*|_mm?(256)_*|_Py[A-Z]*|_start|pthread_*|clock_gettime|"
    "?(Win|wWin|w)[mM]ainCRTStartup|*[@]plt|\\[unknown])";

/* Of generic functions: libc's, the kernel's, the C++ library's and Windows'. */
static const struct rule system_interfaces[] = {
    {TRAIT_CLOCK,
     .pattern = "@(*clock_gettime*|*gettimeofday*|*rdtsc*|*PerformanceCounter*|*vdso*)"},
    {TRAIT_FILE_IO, .pattern = "@(read|*_read|*pread*|*readv*|*fread*|*pwrite*|*fsync*|*fdatasync*|"
                               "*page_fault*|*ReadFile*|*WriteFile*|handle_mm_fault|io_schedule*)"},
    {TRAIT_UNTIMED_WAIT,
     .pattern = "@(*cond_wait*|*mutex_lock*|*lll_lock*|*_join*|*sem_wait*|*barrier_wait*|"
                "*rwlock_??lock*|*condition_variable::wait*|*::join*|"
                "*EnterCriticalSection*|*AcquireSRWLock*)"},
    {TRAIT_TIMED_WAIT, .pattern = "@(*timedwait*|*timedlock*|*clockwait*|*clocklock*|*wait_for*|"
                                  "*wait_until*|*[sS]leep*|*NtDelayExecution*)"},
    {TRAIT_OBJECT_WAIT, .pattern =
                            "@(*WaitFor*Object*|*NtWaitForKeyedEvent*|*NtRemoveIoCompletion*|"
                            "*NtDelayExecution*|*GetMessage*|*WaitMessage*)"},
    {TRAIT_POLL, .pattern = "@(*trylock*|*try_lock*|*trywait*|*mutex_lock*|*mutex_unlock*|"
                            "*::wait_for*|*std::atomic*|*std::__atomic*|*TryEnterCriticalSection*|"
                            "*TryAcquireSRWLock*)"},
    {TRAIT_SPIN, .pattern = "@(_mm_pause|*sched_yield|pthread_spin_lock|NtYieldExecution|"
                            "SwitchToThread)"},
};

/* The ways into the compilers that are part of a larger module. */
static const struct rule compilers[] = {
    {TRAIT_SHADER_COMPILER, OWNER_DRIVER, "@(aco::*|spirv_to_nir|nir_opt_*|brw_compile_*)"},
    {TRAIT_SHADER_COMPILER, OWNER_TRANSLATION,
     "@(vkd3d_shader_compile*|dxil_spv_converter_run|dxvk::Dx@(bc|so)Module::compile*)"},
    {TRAIT_JIT_COMPILER,
     .pattern = "@(v8::internal::@(Compiler|compiler|maglev|baseline)::*|"
                "v8::internal::wasm::*Compil*|_PyOptimizer_Optimize|_PyJIT_Compile|"
                "mono_jit_compile_method*|mini_method_compile|*CILJit::compileMethod*|"
                "*MethodDesc::JitCompileCode*|?(C2)Compiler::compile_method*|"
                "rb_[yz]jit_compile_iseq|yjit::codegen::*|llvm::@(orc|MCJIT)::*|"
                "cling::Interpreter::*|py::*compile*:*/numba/*|lj_trace_ins|lj_asm_trace)"},
};

static bool matches(const char *pattern, const char *text, int flags)
{
    return !fnmatch(pattern, text, FNM_EXTMATCH | flags);
}

static size_t find_module_row(const char *file)
{
    size_t row = 0;

    while (row < ARRAY_SIZE(modules) && !matches(modules[row].pattern, file, FNM_CASEFOLD))
        row++;
    return row;
}

/* Patterns are slow to match, so it is done once for a binary, and once for a function. */
static struct rule module_rule(struct functions *functions, binary_id binary, const char *file)
{
    if (!map_get(&functions->module_rows, binary, 0))
        map_put(&functions->module_rows, binary, 0, (uint32_t)find_module_row(file) + 1);

    size_t row = map_get(&functions->module_rows, binary, 0) - 1;
    return row < ARRAY_SIZE(modules) ? modules[row] : (struct rule){.owner = OWNER_GAME};
}

static struct frame_facts find_facts(struct functions *functions, stack_id stack)
{
    const struct stack_frame *frame = profile_frame(functions->stacks, stack);
    const char *name = strtab_get(functions->strings, frame->name);
    const char *file = basename(
        strtab_get(functions->strings, functions->stacks->binaries.items[frame->binary].path));

    if (!frame->binary)
        return (struct frame_facts){frame->kind == FRAME_CUT ? TRAIT_GENERIC : 0, .is_known = true};
    if (profile_is_in_layer(functions->stacks, functions->strings, stack))
        return (struct frame_facts){TRAIT_GENERIC | TRAIT_LAYER, OWNER_QPROF, true};

    struct rule rule = frame->in_kernel ? (struct rule){TRAIT_GENERIC, OWNER_KERNEL, NULL}
                                        : module_rule(functions, frame->binary, file);
    rule.traits |= matches(reserved_names, name, 0) ? TRAIT_GENERIC : 0;
    for (size_t i = 0; rule.traits & TRAIT_GENERIC && i < ARRAY_SIZE(system_interfaces); i++)
        rule.traits |=
            matches(system_interfaces[i].pattern, name, 0) ? system_interfaces[i].traits : 0;
    for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
        if ((!compilers[i].owner || compilers[i].owner == rule.owner) &&
            matches(compilers[i].pattern, name, 0))
            rule.traits |= compilers[i].traits;
    }
    rule.traits |= matches("@(*.so|*.so.*|*.dll)", file, FNM_CASEFOLD) ? TRAIT_IN_LIBRARY : 0;
    rule.traits |= frame->is_spin ? TRAIT_SPIN : 0;
    return (struct frame_facts){(uint16_t)rule.traits, (uint8_t)rule.owner, true};
}

/* A function has a frame for each of its lines, and they share all but whether they spin. */
static struct frame_facts share_facts(struct functions *functions, stack_id stack)
{
    const struct stack_frame *frame = profile_frame(functions->stacks, stack);
    uint64_t key = (uint64_t)frame->binary << 32 | frame->name;
    uint32_t variant = (uint32_t)frame->kind << 1 | frame->is_spin;
    stack_frame_id first = map_get(&functions->first_frames, key, variant);

    if (first)
        return functions->frames.items[first];
    map_put(&functions->first_frames, key, variant, functions->stacks->stacks.items[stack].frame);
    return find_facts(functions, stack);
}

static struct frame_facts facts_of(struct functions *functions, stack_id stack)
{
    stack_frame_id frame = functions->stacks->stacks.items[stack].frame;

    while (functions->frames.count <= frame)
        vec_push(&functions->frames, (struct frame_facts){0});
    if (!functions->frames.items[frame].is_known)
        functions->frames.items[frame] = share_facts(functions, stack);
    return functions->frames.items[frame];
}

unsigned functions_traits(struct functions *functions, stack_id stack)
{
    return facts_of(functions, stack).traits;
}

unsigned functions_stack_traits(struct functions *functions, stack_id stack)
{
    const unsigned known = 1u << 15;
    unsigned traits = 0;

    while (functions->stack_traits.count <= stack)
        vec_push(&functions->stack_traits, 0);
    for (stack_id at = stack; at && !(traits & known); at = profile_caller(functions->stacks, at))
        traits |= functions->stack_traits.items[at] | functions_traits(functions, at);
    functions->stack_traits.items[stack] = (uint16_t)(traits | known);
    return traits & ~known;
}

/* LLVM compiles shaders where a driver calls it. */
bool functions_compile_shader(struct functions *functions, stack_id stack)
{
    unsigned traits = functions_stack_traits(functions, stack);

    return traits & TRAIT_SHADER_COMPILER || (traits & TRAIT_LLVM && traits & TRAIT_VULKAN_DRIVER);
}

enum owner functions_owner(struct functions *functions, stack_id stack)
{
    while (stack && !facts_of(functions, stack).owner)
        stack = profile_caller(functions->stacks, stack);
    return facts_of(functions, stack).owner;
}

enum owner functions_compiler_owner(struct functions *functions, stack_id stack)
{
    for (; stack; stack = profile_caller(functions->stacks, stack)) {
        if (functions_traits(functions, stack) & TRAIT_SHADER_COMPILER)
            return facts_of(functions, stack).owner;
    }
    return OWNER_DRIVER;
}

bool functions_is_stripped(struct functions *functions, stack_id stack)
{
    return functions_traits(functions, stack) & TRAIT_IN_LIBRARY &&
           profile_frame(functions->stacks, stack)->kind == FRAME_UNNAMED;
}

bool functions_is_main_loop(const struct functions *functions, stack_id stack)
{
    return map_get(functions->main_loops, function_key(functions->stacks, stack), 0);
}

bool functions_stands_for(struct functions *functions, stack_id caller, stack_id code)
{
    if (facts_of(functions, code).owner != OWNER_GAME)
        return facts_of(functions, caller).owner == OWNER_GAME ||
               !functions_is_stripped(functions, caller);
    return profile_frame(functions->stacks, caller)->kind != FRAME_UNNAMED &&
           !functions_is_main_loop(functions, caller);
}

stack_id functions_own_part(struct functions *functions, stack_id stack)
{
    stack_id own = 0;

    for (stack_id at = stack; at; at = profile_caller(functions->stacks, at)) {
        if (functions_traits(functions, at) & TRAIT_GENERIC)
            continue;
        if (!own || functions_stands_for(functions, at, own))
            own = at;
        if (!functions_is_stripped(functions, at))
            break;
    }
    return own ? own : stack;
}

stack_id functions_entry(struct functions *functions, stack_id stack)
{
    stack_id entry = 0;

    for (; stack; stack = profile_caller(functions->stacks, stack)) {
        if (profile_frame(functions->stacks, stack)->kind == FRAME_CUT)
            return 0;
        if (!(functions_traits(functions, stack) & TRAIT_GENERIC))
            entry = stack;
    }
    return entry;
}

void functions_finish(struct functions *functions)
{
    vec_finish(&functions->frames);
    vec_finish(&functions->stack_traits);
    map_finish(&functions->module_rows);
    map_finish(&functions->first_frames);
}
