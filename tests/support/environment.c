#include "environment.h"
#include "test.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAX_VARIABLES 64
#define CONDA_PREFIX DEPS_DIR "/vulkan-1.4"

static void apply(const char **env, const char *setting)
{
    size_t length = strcspn(setting, "="), count = 0;

    for (size_t i = 0; env[i]; i++) {
        if (strncmp(env[i], setting, length) != 0 || env[i][length] != '=')
            env[count++] = env[i];
    }
    assert_true(count < MAX_VARIABLES);
    if (setting[length])
        env[count++] = setting;
    env[count] = NULL;
}

static void select_stack(const char **env, enum stack stack)
{
    const char *prefix = stack == STACK_CONDA ? CONDA_PREFIX : "/usr";
    struct utsname system;

    uname(&system);
    const char *driver =
        scratch_printf("%s/share/vulkan/icd.d/lvp_icd.%s.json", prefix, system.machine);
    if (access(driver, R_OK) != 0)
        fail_test("%s is missing; tests/run installs it", driver);
    apply(env, scratch_printf("VK_ICD_FILENAMES=%s", driver));
    if (stack == STACK_CONDA)
        apply(env, "LD_LIBRARY_PATH=" CONDA_PREFIX "/lib");

    /* Loader 1.3.239 chains layers in the order it finds them, whatever VK_INSTANCE_LAYERS says. */
    apply(env, scratch_printf("XDG_DATA_DIRS=%s/share:%s/share:%s/tests/share", BUILD_DIR, prefix,
                              BUILD_DIR));
    apply(env, "NODEVICE_SELECT=1");
}

static void select_layers(const char **env, enum stack stack, unsigned layers)
{
    static const char *const lists[] = {
        [LAYER_VALIDATION] = "VK_LAYER_KHRONOS_validation",
        [LAYER_FAKE_GPU] = "VK_LAYER_TEST_fake_gpu",
        [LAYER_VALIDATION | LAYER_FAKE_GPU] = "VK_LAYER_KHRONOS_validation:VK_LAYER_TEST_fake_gpu",
    };

    if (layers)
        apply(env, scratch_printf("VK_INSTANCE_LAYERS=%s", lists[layers]));
    if (!(layers & LAYER_VALIDATION))
        return;
    if (stack == STACK_CONDA)
        apply(env, "VK_LAYER_VALIDATE_SYNC=1");
    else
        apply(env, "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
                   "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT");
}

static void set_up_sanitizers(const char **env, bool foreign)
{
    apply(env, "UBSAN_OPTIONS=print_stacktrace=1");
    apply(env,
          "TSAN_OPTIONS=" NO_TLS_GUESS ":suppressions=" SOURCE_DIR "/tests/support/races.supp");
#ifdef SANITIZER_RUNTIME
    apply(env, "LSAN_OPTIONS=" NO_TLS_GUESS ":print_suppressions=0:suppressions=" BUILD_DIR
               "/tests/share/leaks.supp");
    if (foreign) {
        apply(env, "LD_PRELOAD=" SANITIZER_RUNTIME);
        apply(env, "ASAN_OPTIONS=detect_leaks=0");
    } else {
        apply(env, "LD_PRELOAD=" BUILD_DIR "/tests/lib/libkeep_loaded.so");
        apply(env, "ASAN_OPTIONS=verify_asan_link_order=0");
    }
#endif
}

const char **environment_for(const struct command *command)
{
    const char **env = scratch_alloc((MAX_VARIABLES + 1) * sizeof(*env));
    const char *path = getenv("PATH");

    apply(env, scratch_printf("PATH=%s", path ? path : "/usr/bin:/bin"));
    apply(env, scratch_printf("HOME=%s", scratch_dir()));
    apply(env, scratch_printf("XDG_RUNTIME_DIR=%s", scratch_dir()));
    apply(env, "PERFETTO_DIST=" DEPS_DIR "/perfetto");
    /* Else which labels are timed would depend on the load of the machine. */
    apply(env, "QPROF_TIMESTAMP_BUDGET=0");
    select_stack(env, command->stack);
    select_layers(env, command->stack, command->layers);
    set_up_sanitizers(env, command->foreign);
    if (command->capture) {
        apply(env, "QPROF=1");
        apply(env, scratch_printf("QPROF_DIR=%s", command->capture));
    }
    if (command->display)
        apply(env, scratch_printf("DISPLAY=%s", xvfb_display()));
    for (size_t i = 0; command->env && command->env[i]; i++)
        apply(env, command->env[i]);
    return env;
}
