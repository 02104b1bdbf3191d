/* One thread of a game in a container, as seven formats tell of it. Each is understood only with
 * what another gives, in whichever order they are named. */
#include "support/unit.h"

#include "formats/notes_format.h"
#include "formats/perf_format.h"
#include "import/import.h"
#include "import/sources.h"
#include "support/messages.h"
#include "support/sideband_file.h"
#include "util/bytes.h"
#include "util/time.h"

#define PID 1042
#define TID 1043
#define START_NS (100ll * NS_PER_S)
#define SUSPENDED_NS (50ll * NS_PER_S)
#define CODE_ADDRESS 0x7000

static void add_bytes(struct sources *sources, const char *name, byte_buffer *bytes)
{
    scratch_defer(free, bytes->items);
    assert_true(sources_add_bytes(sources, name, bytes->items, bytes->count));
}

static void add_text(struct sources *sources, const char *name, const char *text)
{
    assert_true(sources_add_bytes(sources, name, text, strlen(text)));
}

static void add_notes(struct sources *sources)
{
    const struct __attribute__((packed)) {
        struct notes_header header;
        struct note_header inner_id;
        int64_t since_ns;
        uint32_t pid, tid;
        uint64_t namespace;
        uint32_t inner_tid;
        struct note_header end;
    } notes = {{NOTES_MAGIC, NOTES_VERSION},
               {NOTE_INNER_ID, 28},
               0,
               PID,
               PID,
               0,
               SIDEBAND_PID,
               {NOTE_END}};
    byte_buffer out = {0};

    bytes_put(&out, &notes, sizeof(notes));
    add_bytes(sources, NOTES_FILE_NAME, &out);
}

static void add_sideband(struct sources *sources)
{
    struct sideband_file *file = sideband_file_create();

    for (int64_t ns = START_NS; ns <= START_NS + NS_PER_S; ns += NS_PER_S) {
        struct sb_clocks clocks = {
            .monotonic_ns = ns, .monotonic_raw_ns = ns, .boottime_ns = ns + SUSPENDED_NS};
        SIDEBAND_ADD(file, SB_CLOCKS, clocks, NULL, 0);
    }
    assert_true(sources_add_bytes(sources, "42.qprof", file->bytes, file->size));
}

static void add_perf_data(struct sources *sources)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .use_clockid = true,
        .clockid = CLOCK_BOOTTIME,
    };
    const struct perf_event_header event = {PERF_USER_ATTR, 0, sizeof(event) + sizeof(attr)};
    const struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, size, offset;
        char path[8];
    } mapping = {{PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, sizeof(mapping)},
                 PID,
                 TID,
                 CODE_ADDRESS,
                 0x1000,
                 0,
                 "//anon"};
    const struct {
        struct perf_event_header header;
        uint64_t ip;
        uint32_t pid, tid;
        int64_t time_ns;
    } sample = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample)},
                CODE_ADDRESS,
                PID,
                TID,
                START_NS + SUSPENDED_NS};
    byte_buffer out = {0};

    bytes_put(&out, PERF_FILE_MAGIC, strlen(PERF_FILE_MAGIC));
    bytes_u64(&out, PERF_PIPE_HEADER_SIZE);
    bytes_put(&out, &event, sizeof(event));
    bytes_put(&out, &attr, sizeof(attr));
    bytes_put(&out, &mapping, sizeof(mapping));
    bytes_put(&out, &sample, sizeof(sample));
    add_bytes(sources, PERF_FILE_NAME, &out);
}

static void add_inputs(struct sources *sources)
{
    add_notes(sources);
    add_sideband(sources);
    add_perf_data(sources);
    add_text(sources, "perf-1042.map", "7000 100 compiled\n");
    add_text(sources, "script.txt",
             "# clockid: boottime (7)\n"
             "game 1043 150.250000: 1000 cpu-clock: 1234 printed (/game)\n");
    add_text(sources, "wine.log",
             "0024: init_thread( unix_tid=1043, reply_fd=5 )\n"
             "150.500000:0020:0024:trace:sync:NtSetEvent handle 0x1c, prev_state (nil)\n");
    add_text(sources, "queue.json",
             "[{\"name\": \"dummy\", \"ph\": \"i\", \"tid\": \"x\", \"pid\": \"x\", \"ts\": 0},\n"
             "{\"name\": \"pso\", \"ph\": \"X\", \"tid\": \"0x0024\", \"pid\": \"pso\", "
             "\"ts\": 150750000, \"dur\": 1}]\n");
}

static void check_sample(const struct timeline *timeline, size_t index, int64_t time_ns,
                         const char *function)
{
    const struct sample *sample = &timeline->profile.samples.items[index];

    assert_int_equal(sample->thread, timeline_find_thread(timeline, PID, TID));
    assert_int_equal(sample->time_ns, time_ns);
    assert_string_equal(
        strtab_get(&timeline->strings, profile_frame(&timeline->profile, sample->stack)->name),
        function);
}

static void check_slice(const struct timeline *timeline, enum category category, int64_t time_ns)
{
    vec_foreach (slice, &timeline->slices) {
        if (slice->category != category)
            continue;
        assert_int_equal(timeline_track_thread(timeline, slice->track),
                         timeline_find_thread(timeline, PID, TID));
        assert_int_equal(slice->begin_ns, time_ns);
        return;
    }
    fail_test("no slice of the category %s", category_name(category));
}

static void check_import(const struct sources *sources)
{
    struct timeline timeline;

    timeline_init(&timeline);
    messages_begin();
    bool ok = import_sources(&timeline, sources, &(struct import_options){0});
    const char *messages = messages_end();
    if (!ok)
        fail_test("%s", messages);
    assert_int_equal(timeline.processes.count, 2); /* with the blank */
    assert_int_equal(timeline.profile.samples.count, 2);
    check_sample(&timeline, 0, START_NS, "compiled");
    check_sample(&timeline, 1, START_NS + 250ll * NS_PER_MS, "printed");
    check_slice(&timeline, CATEGORY_WINE_SIGNAL, START_NS + 500ll * NS_PER_MS);
    check_slice(&timeline, CATEGORY_VKD3D, START_NS + 750ll * NS_PER_MS);
    timeline_finish(&timeline);
}

/* Taking every step-th from each start gives all orders of any two, since their count is prime. */
static void inputs_mean_the_same_in_any_order(void **state)
{
    struct sources sources = {0}, shuffled = {0};

    add_inputs(&sources);
    size_t count = sources.list.count;
    assert_int_equal(count, 7);
    for (size_t step = 1; step < count; step++) {
        for (size_t first = 0; first < count; first++) {
            shuffled.list.count = 0;
            for (size_t i = 0; i < count; i++)
                vec_push(&shuffled.list, sources.list.items[(first + i * step) % count]);
            check_import(&shuffled);
        }
    }
    vec_finish(&shuffled.list);
    sources_finish(&sources);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(inputs_mean_the_same_in_any_order),
    };

    return RUN_TESTS(tests, NULL);
}
