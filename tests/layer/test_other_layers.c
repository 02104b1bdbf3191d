/* vkcube with each layer that Debian packages, above qprof and below it. Two are left out, since
 * they kill it with or without qprof: Intel's nullhw needs an Intel GPU, and primus-vk needs two
 * GPUs. */
#include "support/test.h"

#define FRAMES 60

struct other_layer {
    const char *name;
    const char *switch_on; /* NULL for an explicit layer */
    bool submits;          /* batches of its own */
};

static const struct other_layer others[] = {
    {"VK_LAYER_LUNARG_gfxreconstruct"},
    {"VK_LAYER_KHRONOS_validation"},
    {"VK_LAYER_MESA_overlay", .submits = true},
    {"VK_LAYER_MESA_device_select", "NODEVICE_SELECT"},
    {"VK_LAYER_MANGOHUD_overlay", "MANGOHUD=1", true},
    {"VK_LAYER_MANGOAPP_overlay", "MANGOAPP=1"},
    {"VK_LAYER_RENDERDOC_Capture", "ENABLE_VULKAN_RENDERDOC_CAPTURE=1", true},
    {"VK_LAYER_VKBASALT_post_processing", "ENABLE_VKBASALT=1", true},
};

/* Loader 1.3.239 chains implicit layers first, and each kind in the order in which it finds them.
 * So qprof is switched on as the kind that the other is. */
static void run_beside(const struct other_layer *other, bool qprof_first, unsigned layers)
{
    const char *capture = scratch_path(qprof_first ? "above" : "below");
    const char *fake = layers ? ":VK_LAYER_TEST_fake_gpu" : "";
    const char *folders =
        qprof_first ? BUILD_DIR "/share:/usr/share" : "/usr/share:" BUILD_DIR "/share";
    struct process *program = run_ok(&(struct command){
        .argv = LIST("vkcube", "--c", scratch_printf("%d", FRAMES)),
        .env = LIST("VK_LOADER_DEBUG=layer",
                    scratch_printf("XDG_DATA_DIRS=%s:" BUILD_DIR "/tests/share", folders),
                    other->switch_on ? other->switch_on : "QPROF",
                    other->switch_on ? scratch_printf("VK_INSTANCE_LAYERS=%s", fake + !!*fake)
                                     : scratch_printf("VK_INSTANCE_LAYERS=VK_LAYER_qprof:%s%s",
                                                      other->name, fake)),
        .capture = capture,
        .display = true,
        .foreign = true,
    });
    const char *chain = strstr(program->err, "vkCreateInstance layer callstack");
    assert_non_null(chain);
    const char *ours = strstr(chain, "VK_LAYER_qprof"), *theirs = strstr(chain, other->name);
    assert_true(ours && theirs && (ours < theirs) == qprof_first);

    /* vkcube has a batch for each frame and one to set up. */
    struct trace *trace = trace_convert(capture);
    assert_int_equal(trace_count(trace, "frame"), FRAMES);
    assert_between(trace_count(trace, "gpu"), FRAMES + 1,
                   other->submits && !qprof_first ? INT32_MAX : FRAMES + 1);
    assert_string_equal(trace->warnings, "");
}

static void it_works_above_and_below(void **state)
{
    run_beside(*state, true, 0);
    run_beside(*state, false, 0);
}

static void it_reads_a_gpu_above_and_below(void **state)
{
    run_beside(*state, true, LAYER_FAKE_GPU);
    run_beside(*state, false, LAYER_FAKE_GPU);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(it_works_above_and_below, "gfxreconstruct", &others[0]),
        TEST_WITH(it_works_above_and_below, "validation", &others[1]),
        TEST_WITH(it_works_above_and_below, "Mesa's overlay", &others[2]),
        TEST_WITH(it_works_above_and_below, "device selection", &others[3]),
        TEST_WITH(it_works_above_and_below, "MangoHud", &others[4]),
        TEST_WITH(it_works_above_and_below, "MangoApp", &others[5]),
        TEST_WITH(it_works_above_and_below, "RenderDoc", &others[6]),
        TEST_WITH(it_works_above_and_below, "vkBasalt", &others[7]),
        TEST_WITH(it_reads_a_gpu_above_and_below, "gfxreconstruct", &others[0]),
    };

    return RUN_TESTS(tests, NULL);
}
