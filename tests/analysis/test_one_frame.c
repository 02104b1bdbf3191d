/* A question about one frame reads only the time around it, by perf.data's index. */
#include "support/test.h"

#include <sys/stat.h>

#include "formats/perf_index.h"

#define QPROF_WITH(...) (&(struct command){.argv = LIST(QPROF, __VA_ARGS__)})
#define IN_PART "--read-limit=1K"
#define WHOLE "--read-limit=1G"

static const char *capture;
static char *recorded; /* its perf.data */
static size_t recorded_size;

static int record_handoffs(void **state)
{
    capture = scratch_path("capture");
    run_ok(&(struct command){
        .argv = LIST(QPROF, "record", "--no-verdict", "-o", capture, "--", TEST_PROGRAM("handoffs"),
                     "220"),
        .display = true,
        .foreign = true,
    });
    recorded = scratch_read(scratch_printf("%s/perf.data", capture), &recorded_size);
    return 0;
}

static void assert_same_answer(const char *input, const char *frame)
{
    struct process *part = run_ok(QPROF_WITH("report", input, "--frame", frame, IN_PART));

    assert_contains(part->err, scratch_printf(" s around frame %s;", frame));
    assert_string_equal(part->out,
                        run_ok(QPROF_WITH("report", input, "--frame", frame, WHOLE))->out);
}

static void a_frame_of_a_long_capture_reads_as_in_the_whole(void **state)
{
    const char *folder = scratch_path("long");

    assert_int_equal(mkdir(folder, 0700), 0);
    run_ok(&(struct command){.argv = LIST(TEST_PROGRAM("long_capture"), folder, "25")});
    assert_same_answer(folder, "0");
    assert_same_answer(folder, "2160");
    assert_same_answer(folder, "3599");
    assert_string_equal(
        run(QPROF_WITH("report", folder, "--frame=3700"))->err,
        "qprof: --frame 3700: the capture has no such frame; the nearest is 3599\n");

    const char *path = scratch_path("frame.pftrace");
    run_ok(QPROF_WITH("convert", folder, "--frame=2160", "-o", path));
    struct trace *trace = trace_open(path);
    assert_int_equal(trace_slices(trace, "name = 'Frame 2160'"), 1);
    assert_int_equal(trace_count(trace, "hitch"), 1);
    assert_in_range(trace_count(trace, "frame"), 32, 1440);
}

/* A copy of the capture with another perf.data. */
static const char *copy_with(const char *name, const char *bytes, size_t size)
{
    run_ok(&(struct command){.argv = LIST("cp", "-r", capture, scratch_path(name))});
    scratch_write(scratch_printf("%s/perf.data", name), bytes, size);
    return scratch_path(name);
}

static char *copy_of_recorded(void)
{
    return memcpy(scratch_alloc(recorded_size), recorded, recorded_size);
}

static size_t index_size(void)
{
    struct perf_index_footer footer;

    memcpy(&footer, recorded + recorded_size - sizeof(footer), sizeof(footer));
    assert_memory_equal(footer.magic, PERF_INDEX_MAGIC, sizeof(footer.magic));
    return sizeof(footer) + footer.entry_count * sizeof(struct perf_index_entry);
}

/* The samples, and what each thread did, during frames 145 to 155. */
static const char *events_near_hitch(const char *input, bool is_whole)
{
    const char *path = scratch_unique_path("near.pftrace");

    run_ok(QPROF_WITH("convert", input, "-o", path, is_whole ? "--frames=140-160" : "--frame=150",
                      is_whole ? WHOLE : IN_PART));
    return trace_text(
        trace_open(path),
        "with near as (select min(ts) a, max(ts + dur) b from slice "
        "where name in ('Frame 145', 'Frame 155')) "
        "select tid, name, count(*), sum(ts - a), sum(dur) from near, sched join thread using "
        "(utid) where tid and ts between a and b group by 1 union all "
        "select 0, name, count(*), sum(ts - a), sum(dur) from near, slice where category = 'sleep' "
        "and ts < b and ts + dur > a group by 2 union all "
        "select 0, '', count(*), sum(ts - a), 0 from near, perf_sample where ts between a and b");
}

static void the_events_are_the_same_with_a_sound_index_a_damaged_one_or_none(void **state)
{
    const char *whole = events_near_hitch(capture, true);
    size_t index_start = recorded_size - index_size(), size;
    char *damaged = copy_of_recorded();

    assert_contains(whole, "handoffs");
    assert_string_equal(events_near_hitch(capture, false), whole);

    memset(damaged + index_start, 0, index_size() / 4 * 3);
    assert_string_equal(events_near_hitch(copy_with("damaged", damaged, recorded_size), false),
                        whole);

    const char *older = copy_with("older", recorded, index_start);
    assert_string_equal(events_near_hitch(older, false), whole);
    scratch_read(scratch_printf("%s/perf.data", older), &size);
    assert_int_equal(size, index_start);
}

static void what_is_far_from_the_frame_is_not_read(void **state)
{
    const char *entries = recorded + recorded_size - index_size();
    struct perf_file_header header;
    struct perf_index_entry entry = {0};
    char *damaged = copy_of_recorded();

    /* The last block but two. */
    memcpy(&header, recorded, sizeof(header));
    for (; entry.size < UINT16_MAX || entry.offset + 3 * entry.size < header.data.size;
         entries += sizeof(entry))
        memcpy(&entry, entries, sizeof(entry));
    memset(damaged + header.data.offset + entry.offset, 0, sizeof(struct perf_event_header));

    const char *input = copy_with("far", damaged, recorded_size);
    assert_contains(run_ok(QPROF_WITH("report", input))->err, "damaged");
    assert_lacks(run_ok(QPROF_WITH("report", input, "--frame=50", IN_PART))->err, "damaged");
}

static void perf_opens_a_file_with_an_index(void **state)
{
    struct process *perf =
        run_ok(&(struct command){.argv = LIST("perf", "script", "-F", "comm", "-i",
                                              scratch_printf("%s/perf.data", capture))});

    assert_true(index_size() > sizeof(struct perf_index_footer));
    assert_contains(perf->out, "handoffs");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_frame_of_a_long_capture_reads_as_in_the_whole),
        TEST(the_events_are_the_same_with_a_sound_index_a_damaged_one_or_none),
        TEST(what_is_far_from_the_frame_is_not_read),
        TEST(perf_opens_a_file_with_an_index),
    };

    return RUN_TESTS(tests, record_handoffs);
}
