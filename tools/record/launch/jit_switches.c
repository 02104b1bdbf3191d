#include "record/launch/jit_switches.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "record/launch/injection.h"
#include "util/alloc.h"

/* RUBYOPT is not here: --yjit-perf also turns the JIT on, and a Ruby without it refuses to run. */
static const struct {
    const char *name, *value;
    const char *separator; /* of a list, to which the value is added; NULL for a single value */
    bool stops_python_jit;
} switches[] = {
    {"NODE_OPTIONS", "--perf-prof --perf-prof-unwinding-info --interpreted-frames-native-stack",
     " ", false},
    {"PYTHON_PERF_JIT_SUPPORT", "1", NULL, true},
    {"PYTHONPERFSUPPORT", "1", NULL, true}, /* 3.12, which writes only a map */
    {"CLING_PROFILE", "1", NULL, false},
    {"MONO_ENV_OPTIONS", "--jitmap", " ", false},
    {"MONO_DEBUG", "disable_omit_fp", ",", false},
    {"DOTNET_PerfMapEnabled", "1", NULL, false},
    /* .NET 10 otherwise dumps whole blocks of stubs, fails to read one, and gives the dump up. */
    {"DOTNET_PerfMapStubGranularity", "2", NULL, false},
    {"JAVA_TOOL_OPTIONS",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
     "-XX:+PreserveFramePointer",
     " ", false},
    {"NUMBA_ENABLE_PROFILING", "1", NULL, false},
    {"DNNL_JIT_PROFILE", "6", NULL, false},
};

/* So that `python3 -m qprof_jit` works. */
static void add_python_module(void)
{
    char *folder = injection_python_folder();

    if (folder)
        injection_add_to_list("PYTHONPATH", ":", folder);
    free(folder);
}

static bool runs_python_module(char *const *command)
{
    for (; *command; command++) {
        if (!strcmp(*command, "qprof_jit") || !strcmp(basename(*command), "qprof_jit.py"))
            return true;
    }
    return false;
}

void jit_switches_set(char *const *command)
{
    /* The module would otherwise start Python a second time, to set this. */
    if (runs_python_module(command))
        setenv("PYTHON_JIT", "1", 0);

    const char *python_jit = getenv("PYTHON_JIT");
    bool wants_python_jit = python_jit && *python_jit && strcmp(python_jit, "0") != 0;

    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (switches[i].separator)
            injection_add_to_list(switches[i].name, switches[i].separator, switches[i].value);
        else if (!switches[i].stops_python_jit || !wants_python_jit)
            setenv(switches[i].name, switches[i].value, 0);
    }
    add_python_module();
}
