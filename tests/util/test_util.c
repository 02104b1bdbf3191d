/* The map, the string table, the cursor and text. */
#include "support/test.h"

#include "util/cursor.h"
#include "util/map.h"
#include "util/merge_sort.h"
#include "util/strtab.h"
#include "util/text.h"

/* Small, middling and large blocks each grow in their own way. */
static void an_array_keeps_its_items_as_it_grows(void **state)
{
    const uint64_t count = 6 << 20;
    VEC(uint64_t) numbers = {0};
    uint64_t wrong = 0;

    for (uint64_t i = 0; i < count; i++)
        vec_push(&numbers, ~i);
    for (uint64_t i = 0; i < count; i++)
        wrong += numbers.items[i] != ~i;
    vec_finish(&numbers);
    assert_int_equal(wrong, 0);
}

static void a_map_keeps_its_entries_as_it_grows(void **state)
{
    struct map map = {0};

    assert_int_equal(map_get(&map, 0, 0), 0);
    for (uint32_t i = 0; i < 10000; i++)
        map_put(&map, (uint64_t)(i / 4) << 32, i % 4, i + 1);
    for (uint32_t i = 0; i < 10000; i++)
        assert_int_equal(map_get(&map, (uint64_t)(i / 4) << 32, i % 4), i + 1);
    assert_int_equal(map_get(&map, 0, 4), 0);
    assert_int_equal(map_get(&map, 1, 0), 0);
    map_finish(&map);
}

static void clearing_an_entry_hides_no_other(void **state)
{
    struct map map = {0};

    for (uint32_t i = 0; i < 1000; i++)
        map_put(&map, i, 0, 7);
    for (uint32_t i = 0; i < 1000; i += 2)
        map_put(&map, i, 0, 0);
    for (uint32_t i = 0; i < 1000; i++)
        assert_int_equal(map_get(&map, i, 0), i % 2 ? 7 : 0);
    map_finish(&map);
}

static void equal_strings_get_one_id_and_stay_in_place(void **state)
{
    struct strtab table = {0};
    string_id frame = strtab_add(&table, "frame");
    const char *text = strtab_get(&table, frame);

    for (int i = 0; i < 1000; i++)
        assert_int_equal(strtab_printf(&table, "frame %d", i), i + 2);
    assert_ptr_equal(strtab_get(&table, frame), text);
    assert_int_equal(strtab_add_sized(&table, "frames", 5), frame);
    assert_int_equal(strtab_add_sized(&table, "frame\0s", 7), frame);
    assert_string_equal(strtab_get(&table, strtab_add(&table, "frame 999")), "frame 999");
    assert_int_equal(strtab_add(&table, ""), 0);
    assert_string_equal(strtab_get(&table, 0), "");
    strtab_finish(&table);
}

static void a_cursor_reads_unaligned_little_endian_numbers(void **state)
{
    struct cursor cursor = cursor_over("\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17", 15);

    assert_int_equal(cursor_u8(&cursor), 0x01);
    assert_int_equal(cursor_u16(&cursor), 0x0302);
    assert_int_equal(cursor_u32(&cursor), 0x07060504);
    assert_int_equal(cursor_u64(&cursor), 0x0f0e0d0c0b0a0908);
    assert_false(cursor.failed);
}

static void a_cursor_that_overruns_gives_zeros_from_then_on(void **state)
{
    struct cursor cursor = cursor_over("abc", 3), huge = cursor;

    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
    assert_true(cursor_split(&huge, UINT64_MAX).failed);
}

static void a_string_must_end_inside_its_cursor(void **state)
{
    struct cursor whole = cursor_over("ab\0cd", 6), part = cursor_split(&whole, 5);

    assert_string_equal(cursor_string(&part), "ab");
    assert_string_equal(cursor_string(&part), "");
    assert_true(part.failed);
    assert_false(whole.failed);
}

static void a_struct_may_be_stored_shorter_or_longer(void **state)
{
    struct cursor cursor = cursor_over("abcdefghZ", 9);
    char out[4] = "???";

    assert_true(cursor_read_sized(&cursor, out, sizeof(out), 2));
    assert_memory_equal(out, "ab\0\0", 4);
    assert_true(cursor_read_sized(&cursor, out, sizeof(out), 6));
    assert_memory_equal(out, "cdef", 4);
    assert_int_equal(cursor_u8(&cursor), 'Z');
}

static void only_the_shortest_form_of_a_character_is_utf8(void **state)
{
    assert_int_equal(text_char_size("a"), 1);
    assert_int_equal(text_char_size("\xc3\xa9"), 2);
    assert_int_equal(text_char_size("\xe2\x82\xac"), 3);
    assert_int_equal(text_char_size("\xf4\x8f\xbf\xbf"), 4);
    for (const char *const *bad = LIST("\x80", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80",
                                       "\xf4\x90\x80\x80", "\xe2\x82", "\xff");
         *bad; bad++)
        assert_int_equal(text_char_size(*bad), 0);
}

static void print_json(FILE *out, const char *text)
{
    text_print_json(out, text, false);
}

static const char *printed(void (*print)(FILE *, const char *), const char *text)
{
    char *buffer = scratch_alloc(256);
    FILE *out = fmemopen(buffer, 256, "w");

    print(out, text);
    fclose(out);
    return buffer;
}

static void text_cannot_command_a_terminal(void **state)
{
    assert_string_equal(printed(text_print_terminal, (char[]){'\xe2', '\x80', '\xae', 0}),
                        "\\xe2\\x80\\xae");
    assert_string_equal(printed(text_print_terminal, "\xc3\xa9\x1b[2J\n\x7f\xc2\x9b\xff"),
                        "\xc3\xa9\\x1b[2J\\x0a\\x7f\\xc2\\x9b\\xff");
}

static void text_cannot_leave_a_json_string(void **state)
{
    assert_string_equal(printed(print_json, "\xc2\x85\xe2\x80\xaa"), "\"\\u0085\\u202a\"");
    assert_string_equal(printed(print_json, "\"\\\n\xc3\xa9\xff"),
                        "\"\\\"\\\\\\u000a\xc3\xa9" TEXT_REPLACEMENT "\"");
}

static void counts_are_grouped_in_threes(void **state)
{
    assert_string_equal(text_count(0).text, "0");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(1204).text, "1,204");
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static bool has_lower_thousands(const void *a, const void *b, const void *unused)
{
    return *(const long *)a / 1000 < *(const long *)b / 1000;
}

static void a_merge_sort_of_any_length_keeps_equal_items_in_order(void **state)
{
    long items[300];

    for (size_t count = 0; count <= ARRAY_SIZE(items); count++) {
        long sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += items[i] = random() % 50 * 1000 + (long)i;
        merge_sort(items, count, sizeof(*items), has_lower_thousands, NULL);
        for (size_t i = 0; i < count; i++) {
            assert_true(!i || items[i - 1] < items[i]);
            sum -= items[i];
        }
        assert_int_equal(sum, 0);
    }
}

static void a_search_finds_the_same_from_any_start(void **state)
{
    for (size_t count = 0; count < 40; count++) {
        for (size_t first = 0; first <= count; first++) {
            for (size_t start = 0; start < count + 3; start++) {
                size_t index, near = start;
                SEARCH_FIRST_NEAR(index, count, near, (assert_true(index < count), index >= first));
                assert_int_equal(index, first);
                assert_int_equal(near, first);
            }
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_search_finds_the_same_from_any_start),
        TEST(an_array_keeps_its_items_as_it_grows),
        TEST(a_map_keeps_its_entries_as_it_grows),
        TEST(clearing_an_entry_hides_no_other),
        TEST(equal_strings_get_one_id_and_stay_in_place),
        TEST(a_cursor_reads_unaligned_little_endian_numbers),
        TEST(a_cursor_that_overruns_gives_zeros_from_then_on),
        TEST(a_string_must_end_inside_its_cursor),
        TEST(a_struct_may_be_stored_shorter_or_longer),
        TEST(only_the_shortest_form_of_a_character_is_utf8),
        TEST(text_cannot_command_a_terminal),
        TEST(text_cannot_leave_a_json_string),
        TEST(a_merge_sort_of_any_length_keeps_equal_items_in_order),
        TEST(counts_are_grouped_in_threes),
    };

    return RUN_TESTS(tests, NULL);
}
