/* The faults of a whole run, on vkcube with real layers. */
#include "readers.h"
#include "support/test.h"

/* The machine that runs the tests may well have those two. */
#define FAULTS "[f['id'] for f in j['setup'] if f['id'] not in ('power_saving', 'clock_source')]"

/* A tiny window leaves the layers a larger part of the frame. */
static const char *report_with(const char *const *env)
{
    const char *capture = scratch_path("capture");

    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-F4000", "-o", capture, "--", "vkcube",
                     "--c", "300", "--width", "64", "--height", "64"),
        .env = env,
        .display = true,
        .foreign = true,
    });
    return run_ok(&(struct command){.argv = LIST(QPROF, "report", "--json", capture)})->out;
}

static void a_clean_run_has_only_its_software_gpu(void **state)
{
    assert_string_equal(json_eval(report_with(NULL), FAULTS), "['software_gpu']");
}

static void validation_is_found_in_the_stacks(void **state)
{
    const char *json = report_with(LIST("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"));

    assert_valid_json(json, "report");
    assert_string_equal(json_eval(json, FAULTS), "['software_gpu', 'validation_layer']");
    assert_lacks(json, "switches the validation layer on");
}

static void validation_is_found_without_samples(void **state)
{
    run_ok(&(struct command){.argv = LIST(QPROF, "record", "-o", "capture", "--", "true"),
                             .env = LIST("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation")});
    assert_contains(run_ok(&(struct command){.argv = LIST(QPROF, "report", "capture")})->out,
                    "VK_INSTANCE_LAYERS switches the validation layer on");
}

/* Its usual display costs too little to count. */
static void mangohud_is_found_and_measured(void **state)
{
    run_ok(&(struct command){
        .argv =
            LIST("sh", "-c",
                 "(echo legacy_layout=false; yes custom_text=qprof | head -n 8000) > hud.conf")});
    const char *json = report_with(LIST("MANGOHUD=1", "MANGOHUD_CONFIGFILE=hud.conf"));

    assert_string_equal(json_eval(json, FAULTS), "['software_gpu', 'overlay']");
    assert_contains(json, "The overlay libMangoHud.so takes ");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_clean_run_has_only_its_software_gpu),
        TEST(validation_is_found_in_the_stacks),
        TEST(validation_is_found_without_samples),
        TEST(mangohud_is_found_and_measured),
    };

    return RUN_TESTS(tests, NULL);
}
