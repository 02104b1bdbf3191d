/* Recordings that this machine's perf cannot make: of other versions and other CPUs. */
#include "sampling.h"

#include <sys/stat.h>
#include <zstd.h>

#include "formats/notes_format.h"
#include "formats/perf_format.h"
#include "util/bytes.h"

#define PID 70
#define IN_USER PERF_RECORD_MISC_USER
#define WORDS(...)                                                                                 \
    cursor_over((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static const struct perf_event_attr plain_attr = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_CPU_CLOCK,
    .sample_period = 1000,
    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
};

static void put_record(byte_buffer *out, uint32_t type, uint16_t misc, struct cursor fields,
                       struct cursor more)
{
    size_t size = sizeof(struct perf_event_header) + fields.left + more.left;
    struct perf_event_header header = {type, misc, (uint16_t)((size + 7) / 8 * 8)};

    bytes_put(out, &header, sizeof(header));
    bytes_put(out, fields.at, fields.left);
    bytes_put(out, more.at, more.left);
    bytes_align(out, 8);
}

static struct cursor text(const char *string)
{
    return cursor_over(string, strlen(string) + 1);
}

static byte_buffer begin_pipe(struct perf_event_attr attr, uint32_t attr_size)
{
    uint8_t stored[256] = {0};
    byte_buffer out = {0};

    attr.size = attr_size;
    memcpy(stored, &attr, sizeof(attr));
    bytes_put(&out, PERF_FILE_MAGIC, 8);
    bytes_u64(&out, PERF_PIPE_HEADER_SIZE);
    put_record(&out, PERF_USER_ATTR, 0, cursor_over(stored, attr_size), WORDS(1));
    return out;
}

static void put_mapping(byte_buffer *out, const char *path, uint64_t inode)
{
    put_record(out, PERF_RECORD_MMAP2, IN_USER,
               WORDS(PAIR(PID, PID), 0x10000, 0x10000, 0, 0, inode, 0, 0), text(path));
}

static void put_sample(byte_buffer *out, uint32_t pid, uint64_t time_ns, struct cursor more)
{
    put_record(out, PERF_RECORD_SAMPLE, IN_USER, WORDS(0x11000, PAIR(pid, pid), time_ns), more);
}

static struct trace *open_recording(byte_buffer *bytes)
{
    const char *path = scratch_write("perf.data", bytes->items, bytes->count);

    vec_finish(bytes);
    return convert(LIST(path), NULL);
}

static const char *stacks_of(byte_buffer *bytes)
{
    return trace_text(open_recording(bytes), "select ts, stack from sample order by ts");
}

static void attributes_may_be_smaller_or_larger_than_ours(void **state)
{
    byte_buffer file = begin_pipe(plain_attr, *(uint32_t *)*state);

    put_mapping(&file, "/gone/game", 1);
    put_sample(&file, PID, 5000, (struct cursor){0});
    assert_string_equal(stacks_of(&file), "5000\t;game+0x1000;");
}

static void a_record_may_be_split_between_compressed_ones(void **state)
{
    byte_buffer file = begin_pipe(plain_attr, PERF_ATTR_SIZE_VER5), inner = {0};
    uint8_t packed[1024];

    put_mapping(&inner, "/gone/game", 1);
    put_sample(&inner, PID, 5000, (struct cursor){0});
    put_sample(&inner, PID, 6000, (struct cursor){0});
    for (struct cursor rest = bytes_cursor(&inner); rest.left;) {
        struct cursor part = cursor_split(&rest, rest.left < 21 ? rest.left : 21);
        size_t size = ZSTD_compress(packed, sizeof(packed), part.at, part.left, 1);
        put_record(&file, PERF_USER_COMPRESSED2, 0, WORDS(size), cursor_over(packed, size));
    }
    vec_finish(&inner);
    assert_string_equal(stacks_of(&file), "5000\t;game+0x1000;\n6000\t;game+0x1000;");
}

static void a_reused_pid_has_the_mappings_of_its_new_parent(void **state)
{
    byte_buffer file = begin_pipe(plain_attr, PERF_ATTR_SIZE_VER5);
    struct cursor family = WORDS(PAIR(PID + 1, PID), PAIR(PID + 1, PID), 0), none = {0};

    put_mapping(&file, "/gone/first", 1);
    put_record(&file, PERF_RECORD_FORK, 0, family, none);
    put_mapping(&file, "/gone/second", 2);
    put_sample(&file, PID + 1, 5000, none);
    put_record(&file, PERF_RECORD_EXIT, 0, family, none);
    put_record(&file, PERF_RECORD_FORK, 0, family, none);
    put_sample(&file, PID + 1, 6000, none);
    assert_string_equal(stacks_of(&file), "5000\t;first+0x1000;\n6000\t;second+0x1000;");
}

static void switches_need_not_name_their_cpu(void **state)
{
    struct perf_event_attr attr = plain_attr;

    attr.sample_id_all = attr.context_switch = 1;
    byte_buffer file = begin_pipe(attr, PERF_ATTR_SIZE_VER5);
    for (uint64_t i = 1; i <= 4; i++)
        put_record(&file, PERF_RECORD_SWITCH, i % 2 ? 0 : PERF_RECORD_MISC_SWITCH_OUT,
                   WORDS(PAIR(PID, PID), i * 1000), (struct cursor){0});
    assert_string_equal(trace_text(open_recording(&file),
                                   "select ts, state from thread_state join thread using (utid) "
                                   "where tid = %d and dur > 0 order by ts",
                                   PID),
                        "1000\tRunning\n2000\tS\n3000\tRunning");
}

static const char *stack_with_branches(uint64_t kind)
{
    struct perf_event_attr attr = plain_attr;

    attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK;
    attr.branch_sample_type = kind | PERF_SAMPLE_BRANCH_HW_INDEX;
    byte_buffer file = begin_pipe(attr, sizeof(attr));
    put_mapping(&file, "/gone/game", 1);
    put_sample(&file, PID, 5000,
               WORDS(3, PERF_CONTEXT_USER, 0x11000, 0x19001, 2, 1, 0x12000, 0x10f00, 0, 0x13000,
                     0x11f00, 0));
    return stacks_of(&file);
}

static void lbr_calls_are_a_stack_and_other_branches_are_not(void **state)
{
    assert_string_equal(stack_with_branches(PERF_SAMPLE_BRANCH_CALL_STACK),
                        "5000\t;game+0x3000;game+0x2000;game+0x1000;");
    assert_string_equal(stack_with_branches(PERF_SAMPLE_BRANCH_ANY),
                        "5000\t;game+0x9000;game+0x1000;");
}

static void compressed_records_past_the_limit_are_refused(void **state)
{
    byte_buffer file = begin_pipe(plain_attr, PERF_ATTR_SIZE_VER5), inner = {0};
    uint8_t packed[8192];

    for (int i = 0; i < 300000; i++)
        put_sample(&inner, PID, 5000, (struct cursor){0});
    size_t size = ZSTD_compress(packed, sizeof(packed), inner.items, inner.count, 1);
    put_record(&file, PERF_USER_COMPRESSED2, 0, WORDS(size), cursor_over(packed, size));
    const char *path = scratch_write("perf.data", file.items, file.count);
    vec_finish(&inner);
    vec_finish(&file);

    struct process *report = run(&(struct command){.argv = LIST(QPROF, "report", path)});
    assert_contains(report->err, "packed more tightly than any real file, so it is refused");
    assert_string_equal(report->out, "");
    assert_int_equal(report->status, 1);
}

struct arm {
    const char *machine, *target, *link_register;
    uint64_t abi, register_mask;
    uint64_t stack; /* its one word is the address after the call in _start, signed or Thumb */
};

/* leaf() has its return address in the link register, and middle() on the stack. */
static void an_arm_stack_copy_is_unwound(void **state)
{
    static const char source[] =
        ".cfi_sections .eh_frame\n"
        ".macro function name; .type \\name, %function; \\name: .cfi_startproc; .endm\n"
        "function leaf; nop; .cfi_endproc\n"
        "function middle; .cfi_def_cfa_offset 16; .cfi_offset LINK, -16; bl leaf; .cfi_endproc\n"
        ".globl _start; function _start; .cfi_undefined LINK; bl middle; .cfi_endproc\n";
    const struct arm *arm = *state;
    struct perf_event_attr attr = plain_attr;
    uint64_t sp = 0x80000, link = 0x11008;
    bool is_64_bit = arm->abi == PERF_SAMPLE_REGS_ABI_64;
    struct stat status;
    char machine[20] = {16};

    SHELL("clang --target=\"$1\" -DLINK=\"$2\" -nostdlib -static -fuse-ld=lld "
          "-Wl,--image-base=0x10000,-Ttext=0x11000,-zmax-page-size=4096,--eh-frame-hdr -o game "
          "\"$3\"",
          arm->target, arm->link_register, scratch_write("game.S", source, strlen(source)));
    assert_int_equal(stat(scratch_path("game"), &status), 0);

    attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = arm->register_mask;
    byte_buffer file = begin_pipe(attr, PERF_ATTR_SIZE_VER5);
    memcpy(machine + 4, arm->machine, strlen(arm->machine) + 1);
    put_record(&file, PERF_USER_FEATURE, 0, WORDS(PERF_FEATURE_ARCH),
               cursor_over(machine, sizeof(machine)));
    put_mapping(&file, scratch_path("game"), status.st_ino);
    put_sample(
        &file, PID, 5000,
        WORDS(arm->abi, is_64_bit ? link : sp, is_64_bit ? sp : link, 0x11000, 8, arm->stack, 8));
    assert_string_equal(stacks_of(&file), "5000\t;_start;middle;leaf;");
}

/* Converts it in 10 s and 512 MiB, and returns the warnings. */
static const char *convert_capped(byte_buffer *bytes, const char *other)
{
#ifdef SANITIZER_RUNTIME
    static const char script[] = "exec \"$@\"";
#else
    static const char script[] = "ulimit -t 10; ulimit -v 524288; exec \"$@\"";
#endif
    const char *path = scratch_write("perf.data", bytes->items, bytes->count);

    vec_finish(bytes);
    return SHELL(script, QPROF, "convert", "-o", "trace", path, other ? other : path)->err;
}

static void forks_of_many_mappings_take_bounded_memory(void **state)
{
    byte_buffer file = begin_pipe(plain_attr, PERF_ATTR_SIZE_VER5);

    for (uint64_t i = 1; i <= 20000; i++)
        put_record(&file, PERF_RECORD_MMAP, IN_USER, WORDS(PAIR(PID, PID), i << 16, 4096, 0),
                   text("//anon"));
    for (uint32_t child = PID + 1; child < PID + 20000; child++) {
        put_record(&file, PERF_RECORD_FORK, 0, WORDS(PAIR(child, PID), PAIR(child, PID), 0),
                   (struct cursor){0});
        put_record(&file, PERF_RECORD_MMAP, IN_USER, WORDS(PAIR(child, child), 0, 4096, 0),
                   text("//anon"));
    }
    put_sample(&file, PID, 5000, (struct cursor){0});
    assert_contains(convert_capped(&file, NULL), "more mappings than qprof follows");
}

static void put_note(byte_buffer *out, enum note_type type, byte_buffer *fields)
{
    bytes_put(out, &(struct note_header){type, (uint32_t)fields->count},
              sizeof(struct note_header));
    bytes_put(out, fields->items, fields->count);
    vec_finish(fields);
}

/* A module, and a place in it with 1,000 inlined functions. */
static byte_buffer begin_notes(void)
{
    static const uint8_t zeros[1000 * 12];
    byte_buffer out = {0}, fields = {0};

    bytes_put(&out, NOTES_MAGIC, strlen(NOTES_MAGIC));
    bytes_u64(&out, NOTES_VERSION);
    bytes_put(&fields, zeros, 2 * 8 + 2 * 21);
    bytes_string(&fields, "/gone/game");
    put_note(&out, NOTE_MODULE, &fields);
    bytes_u32(&fields, 1);
    bytes_put(&fields, zeros, 8 + 1 + 8 + 8);
    bytes_u32(&fields, 1000);
    bytes_put(&fields, zeros, sizeof(zeros));
    put_note(&out, NOTE_LOCATION, &fields);
    return out;
}

static void put_caller(byte_buffer *notes, uint32_t caller, uint64_t offset)
{
    byte_buffer fields = {0};

    bytes_u64(&fields, PAIR(caller, 1));
    bytes_u64(&fields, offset);
    put_note(notes, NOTE_CALLER, &fields);
}

static const char *convert_notes(byte_buffer *notes)
{
    byte_buffer file = begin_pipe(plain_attr, PERF_ATTR_SIZE_VER5);
    const char *path = scratch_write("record.notes", notes->items, notes->count);

    vec_finish(notes);
    put_sample(&file, PID, 5000, (struct cursor){0});
    return convert_capped(&file, path);
}

static void inlined_functions_cannot_multiply_stacks_without_end(void **state)
{
    byte_buffer notes = begin_notes();

    for (uint32_t i = 0; i < 50000; i++) {
        put_caller(&notes, 0, i + 1);
        put_caller(&notes, 2 * i + 1, 0);
    }
    assert_contains(convert_notes(&notes), "more inlined functions than qprof keeps");
}

int main(int argc, char **argv)
{
    static const struct arm arm64 = {"aarch64",  "aarch64-linux-gnu",
                                     "x30",      PERF_SAMPLE_REGS_ABI_64,
                                     7ull << 30, 0x007f00000001100c};
    static const struct arm arm32 = {
        "armv7l", "armv7-linux-gnueabi", "lr", PERF_SAMPLE_REGS_ABI_32, 7 << 13, 0x1100d};
    const struct CMUnitTest tests[] = {
        TEST_WITH(attributes_may_be_smaller_or_larger_than_ours, "64", &(uint32_t){64}),
        TEST_WITH(attributes_may_be_smaller_or_larger_than_ours, "256", &(uint32_t){256}),
        TEST(a_record_may_be_split_between_compressed_ones),
        TEST(a_reused_pid_has_the_mappings_of_its_new_parent),
        TEST(lbr_calls_are_a_stack_and_other_branches_are_not),
        TEST(compressed_records_past_the_limit_are_refused),
        TEST(switches_need_not_name_their_cpu),
        TEST_WITH(an_arm_stack_copy_is_unwound, "64-bit", &arm64),
        TEST_WITH(an_arm_stack_copy_is_unwound, "32-bit", &arm32),
        TEST(forks_of_many_mappings_take_bounded_memory),
        TEST(inlined_functions_cannot_multiply_stacks_without_end),
    };

    return RUN_TESTS(tests, NULL);
}
