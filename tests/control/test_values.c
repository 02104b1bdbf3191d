#include "common/settings.h"
#include "common/value.h"
#include "support/unit.h"

static int64_t seconds(const char *text)
{
    int64_t ns = -1;

    value_seconds(text, &ns);
    return ns;
}

static uint64_t bytes(const char *text)
{
    uint64_t value = 7;

    value_bytes(text, &value);
    return value;
}

static void times_and_sizes_take_fractions_and_units(void **state)
{
    assert_int_equal(seconds("30"), 30000000000);
    assert_int_equal(seconds(".25"), 250000000);
    assert_int_equal(seconds("1.5 min"), 90000000000);
    assert_int_equal(seconds("0.000001999999999999999999999S"), 1000);
    assert_int_equal(bytes("4096"), 4096);
    assert_int_equal(bytes("1.5G"), 3 << 29);
    assert_int_equal(bytes("500 MiB"), 500 << 20);
    assert_int_equal(bytes("0.999999T"), 1099510528264);
}

static void what_is_not_all_a_number_changes_nothing(void **state)
{
    static const char *const texts[] = {
        "",         ".", "-1", "1,5", "1e3", "0x10", "5 apples", "1.2.3", "99999999999999999999999",
        "9999999T",
    };

    for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
        assert_int_equal(seconds(texts[i]), -1);
        assert_int_equal(bytes(texts[i]), 7);
    }
    assert_int_equal(seconds("9999999999h"), -1);
}

static void the_manifest_and_the_manual_have_each_setting(void **state)
{
    const char *manifest =
        scratch_read(BUILD_DIR "/share/vulkan/explicit_layer.d/VkLayer_qprof.64.json", NULL);
    const char *manual = scratch_read(SOURCE_DIR "/docs/reference/layer.md", NULL);

#define X(key, name, kind, member)                                                                 \
    assert_contains(manifest, "\"key\": \"" key "\", \"env\": \"QPROF_" name "\"");                \
    assert_contains(manual, "| `QPROF_" name "` |");
    SETTINGS(X)
#undef X
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(times_and_sizes_take_fractions_and_units),
        TEST(what_is_not_all_a_number_changes_nothing),
        TEST(the_manifest_and_the_manual_have_each_setting),
    };

    return RUN_TESTS(tests, NULL);
}
