/* The names that DXVK and vkd3d-proton give their shaders. */
#include "support/unit.h"

#include "hooks/spirv.h"

#define OP(opcode, words) ((words) << 16 | (opcode))
#define NAME "00000000deadbeef.dxil"
#define FILE_ID 9

struct module {
    uint32_t header[5];
    uint32_t capability[2];
    uint32_t other_string[3];
    uint32_t string[2];
    char name[24];
    uint32_t source[4];
};

static const struct module named = {
    .header = {0x07230203, 0x10300, 0, 10, 0},
    .capability = {OP(17, 2), 1},
    .other_string = {OP(7, 3), FILE_ID - 1, 'x'},
    .string = {OP(7, 8), FILE_ID},
    .name = NAME,
    .source = {OP(3, 4), 0, 0, FILE_ID},
};

static const char *name_of(const void *module, size_t size)
{
    return spirv_source_name(module, size);
}

static void the_name_is_the_string_that_the_source_points_at(void **state)
{
    assert_string_equal(name_of(&named, sizeof(named)), NAME);
}

/* As dxil-spirv writes it. */
static const struct {
    uint32_t header[5];
    uint32_t string[2];
    char name[24];
    uint32_t other_string[3];
    uint32_t void_type[2];
} sourceless = {
    .header = {0x07230203, 0x10300, 0, 10, 0},
    .string = {OP(7, 8), FILE_ID},
    .name = NAME,
    .other_string = {OP(7, 3), FILE_ID + 1, 'x'},
    .void_type = {OP(19, 2), 1},
};

static void without_a_source_the_name_is_the_first_string(void **state)
{
    assert_string_equal(name_of(&sourceless, sizeof(sourceless)), NAME);
}

static void a_source_without_a_file_leaves_the_strings_alone(void **state)
{
    struct module module = named;

    module.source[0] = OP(3, 3);
    assert_null(name_of(&module, sizeof(module)));
}

static void a_module_that_is_cut_before_its_name_ends_has_none(void **state)
{
    for (size_t size = 0; size < sizeof(sourceless) - 5 * sizeof(uint32_t); size++)
        assert_null(name_of(&sourceless, size));
}

static void a_string_without_an_end_is_no_name(void **state)
{
    struct module module = named;

    memset(module.name, 'x', sizeof(module.name));
    assert_null(name_of(&module, sizeof(module)));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_name_is_the_string_that_the_source_points_at),
        TEST(without_a_source_the_name_is_the_first_string),
        TEST(a_source_without_a_file_leaves_the_strings_alone),
        TEST(a_module_that_is_cut_before_its_name_ends_has_none),
        TEST(a_string_without_an_end_is_no_name),
    };

    return RUN_TESTS(tests, NULL);
}
