/* ITT's records in files that are built by hand, cut or damaged. */
#include "support/sideband_file.h"
#include "support/unit.h"

#include <elf.h>

static struct sideband_file *begin_file(void)
{
    struct sideband_file *file = sideband_file_create();

    SIDEBAND_ADD(file, SB_ITT_NAME, (struct sb_itt_name){1}, "a\0\0\0\0\0\0", 8);
    SIDEBAND_ADD(file, SB_ITT_NAME, (struct sb_itt_name){2}, "b\0\0\0\0\0\0", 8);
    sideband_add_chunk(file, SB_EVENTS, 0, 1000);
    return file;
}

static void add(struct sideband_file *file, enum sb_itt_kind kind, int64_t time_ns, uint32_t name,
                uint16_t serial, uint32_t type)
{
    struct sb_itt record = {time_ns, SIDEBAND_PID, name, 0, kind, serial};
    struct sb_itt_detail detail = {.type = type};

    SIDEBAND_ADD(file, SB_ITT, record, &detail, sizeof(detail));
}

static const char *slices(const struct sideband_file *file, enum category category)
{
    return sideband_slices(sideband_read(file->bytes, file->size), category);
}

static const char *task_across_a_gap(uint16_t next_serial)
{
    struct sideband_file *file = begin_file();

    add(file, SB_ITT_TASK_BEGIN, 100, 1, 1, 0);
    add(file, SB_ITT_TASK_BEGIN, 200, 2, 2, 0);
    add(file, SB_ITT_TASK_END, 300, 0, 3, 0);
    sideband_add_chunk(file, SB_EVENTS, 5, 9000);
    add(file, SB_ITT_TASK_END, 8000, 0, next_serial, 0);
    return slices(file, CATEGORY_ITT);
}

static void a_task_outlasts_a_gap_only_if_its_thread_lost_nothing(void **state)
{
    assert_string_equal(task_across_a_gap(4), "a 100-8000\nb 200-300\n");
    assert_string_equal(task_across_a_gap(6), "a 100-300 unfinished\nb 200-300\n");
}

static void no_span_or_frame_is_joined_across_a_gap(void **state)
{
    struct sideband_file *file = begin_file();

    add(file, SB_ITT_SPAN_BEGIN, 100, 1, 0, SB_SPAN_TASK);
    add(file, SB_ITT_SPAN_BEGIN, 100, 0, 0, SB_SPAN_FRAME);
    sideband_add_chunk(file, SB_EVENTS, 5, 9000);
    sideband_add_chunk(file, SB_EVENTS, 6, 10000);
    add(file, SB_ITT_SPAN_END, 9100, 0, 0, SB_SPAN_TASK);
    add(file, SB_ITT_SPAN_BEGIN, 9200, 0, 0, SB_SPAN_FRAME);
    add(file, SB_ITT_SPAN_END, 9300, 0, 0, SB_SPAN_FRAME);

    assert_string_equal(slices(file, CATEGORY_ITT), "a 100-1000 unfinished\n");
    assert_string_equal(slices(file, CATEGORY_FRAME), "Frame 0 9200-9300\n");
}

static void add_object(struct sideband_file *file)
{
    size_t size;
    const char *object = scratch_read(BUILD_DIR "/tests/libexec/module.o", &size);
    const Elf64_Shdr *text = (const Elf64_Shdr *)(object + ((const Elf64_Ehdr *)object)->e_shoff);
    struct sb_jit_section *tail = scratch_alloc(sizeof(*tail) + SB_ALIGN(size));
    struct sb_jit_object record = {50, 7, SIDEBAND_PID, 1};

    while (!(text->sh_flags & SHF_EXECINSTR))
        text++;
    *tail = (struct sb_jit_section){text->sh_offset, text->sh_size, 0x10000};
    memcpy(tail + 1, object, size);
    SIDEBAND_ADD(file, SB_JIT_OBJECT, record, tail, sizeof(*tail) + SB_ALIGN(size));
}

static void no_cut_or_damage_upsets_the_reader(void **state)
{
    struct sideband_file *file = begin_file();
    struct sb_jit_code code = {60, 0x20000, 4, 8, SIDEBAND_PID, SB_JIT_LOADED, EM_X86_64, 1, 4};

    add_object(file);
    SIDEBAND_ADD(file, SB_JIT_CODE, code, "\4\0\0\0\1\0\0\0f\0g\0code", 16);
    for (int kind = SB_ITT_TASK_BEGIN; kind <= SB_ITT_HEARTBEAT; kind++)
        add(file, kind, 100 + kind, 1, kind, SB_SPAN_FRAME);
    assert_int_equal(sideband_read(file->bytes, file->size)->timeline.jit.codes.count, 3);
    sideband_read_all_damaged(file->bytes, file->size);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_task_outlasts_a_gap_only_if_its_thread_lost_nothing),
        TEST(no_span_or_frame_is_joined_across_a_gap),
        TEST(no_cut_or_damage_upsets_the_reader),
    };

    return RUN_TESTS(tests, NULL);
}
