/* The readers of jitdumps and perf maps, on the odd and the broken. */
#include "dump_writer.h"
#include "jit/jitdump.h"
#include "jit/perf_map.h"
#include "support/unit.h"

#define PID 7
#define LINES(...)                                                                                 \
    (const struct dump_line[]){__VA_ARGS__},                                                       \
        sizeof((struct dump_line[]){__VA_ARGS__}) / sizeof(struct dump_line)

static const uint8_t code[0x100];
static char bytes[4096];
static struct jit jit;

static void finish(void *unused)
{
    jit_finish(&jit);
    jit = (struct jit){0};
}

static struct dump begin(void)
{
    struct dump dump = {fmemopen(bytes, sizeof(bytes), "w"), PID, 0};

    scratch_defer(finish, NULL);
    dump_header(&dump, 1, 0);
    return dump;
}

static size_t end(struct dump *dump)
{
    size_t size = (size_t)ftell(dump->file);

    fclose(dump->file);
    return size;
}

/* From a copy of just that size, so that the sanitizers see a read past it. */
static struct jitdump_damage read_dump(size_t size)
{
    void *copy = memcpy(malloc(size), bytes, size);
    struct cursor records = cursor_over(copy, size);
    struct jitdump dump = {.jit = &jit, .pid = PID};
    struct jitdump_damage damage = {.left = size};

    finish(NULL);
    if (!jitdump_read_header(&records, &dump.header))
        damage = jitdump_read_all(&dump, records);
    jitdump_finish(&dump);
    free(copy);
    return damage;
}

static const char *name_at(uint64_t address, int64_t time_ns)
{
    struct jit_found found = jit_find(&jit, PID, address, time_ns);

    return found.code
               ? scratch_printf("%s%s", strtab_get(&jit.strings, jit_code(&jit, found.code)->name),
                                found.is_uncertain ? "?" : "")
               : "";
}

static uint32_t line_at(jit_code_id id, uint32_t offset)
{
    return jit_line_at(jit_code(&jit, id), offset).line;
}

static void moved_and_unloaded_code_leaves_its_address(void **state)
{
    struct dump dump = begin();

    dump_load(&dump, 10, 0x1000, "_ZN5World4tickEv", code, 16);
    dump_move(&dump, 20, dump.count, 0x1000, 0x2000, 16);
    dump_record(&dump, 99, 25, 0);
    dump_record(&dump, JITDUMP_UNLOAD, 30, 8);
    DUMP_PUT(dump.file, uint64_t, dump.count);
    assert_int_equal(read_dump(end(&dump)).left, 0);

    assert_string_equal(name_at(0x100f, 9), "");
    assert_string_equal(name_at(0x100f, 19), "World::tick");
    assert_string_equal(name_at(0x1000, 20), "");
    assert_string_equal(name_at(0x2000, 29), "World::tick");
    assert_string_equal(name_at(0x2000, 30), "");
}

static void lines_find_their_loads_and_may_be_zero_or_less(void **state)
{
    struct dump dump = begin();

    dump_lines(&dump, 10, 0x1000, "a.c", LINES({0, 5}, {8, -1}, {4, 6}, {0x200, 9}));
    dump_lines(&dump, 10, 0x2000, "b.c", LINES({0, 50}));
    dump_load(&dump, 10, 0x1000, "a", code, 16);
    dump_load(&dump, 10, 0x2000, "b", code, 16);
    dump_load(&dump, 20, 0x1000, "c", code, 16);
    read_dump(end(&dump));

    assert_int_equal(line_at(1, 3), 5);
    assert_int_equal(line_at(1, 4), 6);
    assert_int_equal(line_at(1, 15), 0);
    assert_int_equal(line_at(2, 0), 50);
    assert_int_equal(line_at(3, 0), 0);
}

static void lines_that_allow_for_an_elf_header_are_moved_back(void **state)
{
    struct dump dump = begin();

    dump_lines(&dump, 10, 0x1000, "a.js", LINES({0x40, 5}, {0x48, 6}));
    dump_load(&dump, 10, 0x1000, "a", code, 0x80);
    read_dump(end(&dump));
    assert_int_equal(line_at(1, 7), 5);
    assert_int_equal(line_at(1, 8), 6);
}

/* Returns the size, and where each load ends. */
static size_t write_three(size_t ends[3])
{
    struct dump dump = begin();

    for (uint64_t i = 0; i < 3; i++) {
        dump_lines(&dump, 10, 0x1000 * (i + 1), "a.c", LINES({0, 5}));
        dump_unwind(&dump, 10, code, 8);
        dump_load(&dump, 10, 0x1000 * (i + 1), (const char *[]){"a", "b", "c"}[i], code, 16);
        ends[i] = (size_t)ftell(dump.file);
    }
    return end(&dump);
}

static void a_dump_cut_anywhere_keeps_its_whole_loads(void **state)
{
    size_t ends[3], size = write_three(ends);

    for (size_t cut = 40; cut <= size; cut++) {
        struct jitdump_damage damage = read_dump(cut);
        assert_int_equal(jit.codes.count, (cut >= ends[0]) + (cut >= ends[1]) + (cut >= ends[2]));
        assert_true(!damage.left || damage.is_cut);
    }
}

static void one_damaged_byte_costs_at_most_one_load(void **state)
{
    size_t ends[3], size = write_three(ends);

    for (size_t at = 40; at < size; at++) {
        bytes[at] ^= (char)0xff;
        read_dump(size);
        bytes[at] ^= (char)0xff;
        if (jit.codes.count < 2)
            fail_test("byte %zu cost %zu loads", at, 3 - jit.codes.count);
    }
}

static struct perf_map_totals read_map(const char *text)
{
    return perf_map_read(&(struct perf_map){.jit = &jit, .pid = PID},
                         cursor_over(text, strlen(text)));
}

static void a_map_is_read_in_every_spelling(void **state)
{
    scratch_defer(finish, NULL);
    struct perf_map_totals totals = read_map("0x1000 0x10 a b\r\n\n2A00\t1f  c\nnonsense\n"
                                             "3000 20 d\n3010 20 e\n2a00 1f c\n4000 8 last");

    assert_int_equal(totals.bad_lines, 1);
    assert_int_equal(totals.first_bad_line, 4);
    assert_string_equal(name_at(0x100f, 1), "a b");
    assert_string_equal(name_at(0x2a1e, 1), "c");
    assert_string_equal(name_at(0x300f, 1), "d");
    assert_string_equal(name_at(0x3010, 1), "e?");
    assert_string_equal(name_at(0x4007, 1), "last");
}

static void a_map_adds_only_what_the_dump_lacks(void **state)
{
    struct dump dump = begin();

    dump_load(&dump, 10, 0x1000, "dumped", code, 16);
    read_dump(end(&dump));
    assert_int_equal(read_map("1000 10 mapped\n2000 10 other\n").added, 1);
    assert_string_equal(name_at(0x1000, 10), "dumped");
    assert_string_equal(name_at(0x2000, 10), "other");
}

static void hotspots_stubs_are_told_from_its_methods(void **state)
{
    scratch_defer(finish, NULL);
    read_map("1000 10 flush_icache_stub\n2000 10 StubRoutines (1)\n3000 10 long A.f(long)\n");
    assert_true(jit_code(&jit, 1)->facts.is_support);
    assert_true(jit_code(&jit, 2)->facts.is_support);
    assert_false(jit_code(&jit, 3)->facts.is_support);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(moved_and_unloaded_code_leaves_its_address),
        TEST(lines_find_their_loads_and_may_be_zero_or_less),
        TEST(lines_that_allow_for_an_elf_header_are_moved_back),
        TEST(a_dump_cut_anywhere_keeps_its_whole_loads),
        TEST(one_damaged_byte_costs_at_most_one_load),
        TEST(a_map_is_read_in_every_spelling),
        TEST(a_map_adds_only_what_the_dump_lacks),
        TEST(hotspots_stubs_are_told_from_its_methods),
    };
    return RUN_TESTS(tests, NULL);
}
