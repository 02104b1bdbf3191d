#include "link/index/functions.h"

#include <fnmatch.h>
#include <string.h>

#include "util/alloc.h"

#define TRAIT_KNOWN (1 << 15)
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const system_libraries = PATTERNS(
    "libc.so*", "libc-*.so", "libm.so*", "libm-*.so", "libmvec.so*", "libpthread*.so*", "librt.so*",
    "libdl.so*", "ld-*.so*", "libstdc++*", "libc++*", "libgcc_s*", "lib[alt]san.so*",
    "libubsan.so*", "libvulkan.so*", "\\[vdso*", "linux-vdso*", "ntdll.*", "kernel32.*",
    "kernelbase.*", "win32u.*", "wow64*", "winevulkan.*", "vulkan-1.*", "ucrtbase.*", "msvc[pr]*",
    "vcruntime*", "libwinpthread*", "wine*-preloader");

/* These are as often linked or inlined into the program. */
static const char *const *const generic_names = PATTERNS(
    "mem[cms][pome][ypvt]", "memmove", "memchr", "__mem*", "str[lcn][epm][nyp]", "__str*", "malloc",
    "calloc", "realloc", "free", "operator new*", "operator delete*", "std::*", "__gnu_cxx::*",
    "__gthread*", "core::*", "alloc::*", "<core::*", "<alloc::*", "<std::*", "_mm_*", "_mm256_*",
    "__rdtsc*", "*@plt", "_start", "__libc_*", "clock_gettime", "__interceptor_*", "__asan*",
    "__tmainCRTStartup", "*ainCRTStartup", "pthread_*", "\\[unknown]");

static const struct {
    unsigned trait;
    bool generic; /* applies to generic functions, or else to the others */
    const char *const *patterns;
} rules[] = {
    {TRAIT_TIME, true,
     PATTERNS("*clock*", "*gettime*", "*sleep*", "*rdtsc*", "*PerformanceCounter*", "*TickCount*",
              "NtDelayExecution", "*vdso*", "*sched_yield*")},
    {TRAIT_NAMED_FOR_TIME, false,
     PATTERNS("now", "now[_(]*", "*[_:]now", "*[_:]now[_(]*", "*clock*", "*time*_[mnu]s", "*_time",
              "*gettime*", "time*", "*ticks*", "*seconds*", "*millis*", "*nanos*", "*elapsed*",
              "mono*", "*cpu_[mnu]s")},
    {TRAIT_NAMED_FOR_TIME | TRAIT_PASSES_TIME, false,
     PATTERNS("sleep_[mnu]s*", "sleep_for*", "[mnu]sleep", "nap", "SDL_Delay*", "spin",
              "spin_[mnu]s*", "spin_for*", "spin_until*", "busy_wait*", "burn", "burn_[mnu]s*")},
    {TRAIT_FILE_IO, true,
     PATTERNS("read", "*_read", "*pread*", "*readv*", "*fread*", "*pwrite*", "*fsync*",
              "*fdatasync*", "*page_fault*", "handle_mm_fault", "io_schedule*", "*ReadFile*",
              "*WriteFile*")},
    {TRAIT_UNTIMED_WAIT, true,
     PATTERNS("*cond_wait*", "*mutex_lock*", "*lll_lock*", "*_join*", "*sem_wait*",
              "*barrier_wait*", "*rwlock_??lock*", "*condition_variable::wait(*", "*::join(*",
              "*EnterCriticalSection", "*AcquireSRWLock*")},
    {TRAIT_SPIN, true,
     PATTERNS("_mm_pause", "*sched_yield*", "*spin_lock*", "std::*atomic*::load*",
              "std::*atomic*::test*", "core::*spin_loop*", "core::*atomic_load*",
              "NtYieldExecution", "SwitchToThread")},
    {TRAIT_TIMED_WAIT, true,
     PATTERNS("*timedwait*", "*clockwait*", "*timedlock*", "*clocklock*", "*wait_for*",
              "*wait_until*")},
    {TRAIT_OBJECT_WAIT, true,
     PATTERNS("*WaitFor*Object*", "NtWaitForKeyedEvent", "NtRemoveIoCompletion*",
              "NtDelayExecution", "*GetMessage*", "*WaitMessage")},
    {TRAIT_JIT_COMPILER, false,
     PATTERNS("v8::internal::Compiler::*", "v8::internal::compiler::*", "v8::internal::maglev::*",
              "v8::internal::baseline::*", "v8::internal::wasm::*Compil*", "_PyOptimizer_Optimize",
              "_PyJIT_Compile", "mono_jit_compile_method*", "mini_method_compile",
              "*CILJit::compileMethod*", "*MethodDesc::JitCompileCode*",
              "C2Compiler::compile_method*", "Compiler::compile_method*", "rb_[yz]jit_compile_iseq",
              "yjit::codegen::*", "llvm::orc::*", "llvm::MCJIT::*", "cling::Interpreter::*",
              "py::*compile*:*/numba/*", "lj_trace_ins", "lj_asm_trace")},
};

static bool matches(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++) {
        if (!fnmatch(*patterns, text, FNM_CASEFOLD))
            return true;
    }
    return false;
}

static unsigned find_traits(const struct functions *functions, stack_id stack)
{
    const struct stack_frame *frame = profile_frame(functions->stacks, stack);
    const char *name = strtab_get(functions->strings, frame->name);
    const char *file = basename(
        strtab_get(functions->strings, functions->stacks->binaries.items[frame->binary].path));
    unsigned traits = 0;

    if (frame->kind == FRAME_CUT)
        return TRAIT_GENERIC;
    if (!frame->binary)
        return 0;
    if (profile_is_in_layer(functions->stacks, functions->strings, stack))
        return TRAIT_GENERIC | TRAIT_LAYER;

    bool generic =
        frame->in_kernel || matches(system_libraries, file) || matches(generic_names, name);
    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        if (rules[i].generic == generic && matches(rules[i].patterns, name))
            traits |= rules[i].trait;
    }
    if (!strcmp(file, "libclrjit.so")) /* .NET ships it without symbols */
        traits |= TRAIT_JIT_COMPILER;
    if (matches(PATTERNS("*.so", "*.so.*", "*.dll"), file))
        traits |= TRAIT_IN_LIBRARY;
    return traits | (generic ? TRAIT_GENERIC : 0);
}

unsigned functions_traits(struct functions *functions, stack_id stack)
{
    stack_frame_id frame = functions->stacks->stacks.items[stack].frame;

    while (functions->traits.count <= frame)
        vec_push(&functions->traits, 0);

    uint16_t *traits = &functions->traits.items[frame];
    if (!*traits)
        *traits = (uint16_t)(find_traits(functions, stack) | TRAIT_KNOWN);
    return *traits & (TRAIT_KNOWN - 1u);
}

unsigned functions_stack_traits(struct functions *functions, stack_id stack)
{
    unsigned traits = 0;

    for (; stack; stack = profile_caller(functions->stacks, stack))
        traits |= functions_traits(functions, stack);
    return traits;
}

stack_id functions_owner(struct functions *functions, stack_id stack)
{
    const struct profile *profile = functions->stacks;
    stack_id nameless = 0;
    unsigned inner = 0;

    for (stack_id at = stack; at; at = profile_caller(profile, at)) {
        unsigned traits = functions_traits(functions, at);
        bool is_wrapper = traits & TRAIT_NAMED_FOR_TIME && inner & TRAIT_TIME;
        bool is_nameless =
            traits & TRAIT_IN_LIBRARY && profile_frame(profile, at)->kind == FRAME_UNNAMED;

        if (!(traits & TRAIT_GENERIC) && !is_wrapper && !is_nameless)
            return at;
        if (!nameless && !(traits & TRAIT_GENERIC))
            nameless = at;
        inner |= traits;
    }
    return nameless ? nameless : stack;
}

void functions_finish(struct functions *functions)
{
    vec_finish(&functions->traits);
}
