/* Random call chains of many threads, among mappings that keep changing, against a plain model. */
#include "support/unit.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "formats/perf_format.h"
#include "import/base/stack_builder.h"
#include "import/import.h"
#include "import/sources.h"
#include "jit/jitdump_record.h"
#include "util/alloc.h"
#include "util/bytes.h"

#define SAMPLES 20000
#define PROCESSES 3
#define THREADS 40
#define SLOTS 4
#define SLOT_SIZE 0x1000
#define MAX_DEPTH 12

struct chain {
    uint64_t addresses[MAX_DEPTH]; /* outermost first */
    size_t depth;
};

struct model {
    unsigned seed;
    byte_buffer file;
    const char *map;  /* of process 1, or NULL */
    byte_buffer dump; /* of process 1, or empty */
    struct strtab texts;
    int libraries[PROCESSES][SLOTS]; /* 0 where nothing is mapped */
    struct chain chains[THREADS];
    string_id stacks[SAMPLES + 1]; /* by time */
};

static unsigned pick(struct model *model, unsigned count)
{
    return (unsigned)rand_r(&model->seed) % count;
}

static void put_head(struct model *model)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    struct perf_event_header header = {PERF_USER_ATTR, 0, sizeof(header) + sizeof(attr)};
    const uint64_t header_size = 16;

    bytes_put(&model->file, PERF_FILE_MAGIC, 8);
    bytes_put(&model->file, &header_size, sizeof(header_size));
    bytes_put(&model->file, &header, sizeof(header));
    bytes_put(&model->file, &attr, sizeof(attr));
}

static void map_slot(struct model *model, unsigned process, unsigned slot, const char *path)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, size, offset;
        char path[24];
    } record = {
        .header = {PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, sizeof(record)},
        .pid = process + 1,
        .tid = process + 1,
        .start = (slot + 1ull) * SLOT_SIZE,
        .size = SLOT_SIZE,
    };

    snprintf(record.path, sizeof(record.path), "%s", path);
    bytes_put(&model->file, &record, sizeof(record));
}

static void put_mapping(struct model *model)
{
    unsigned process = pick(model, PROCESSES), slot = pick(model, SLOTS);
    char path[24];

    model->libraries[process][slot] = (int)pick(model, 5) + 1;
    snprintf(path, sizeof(path), "/nowhere/lib%d", model->libraries[process][slot]);
    map_slot(model, process, slot, path);
}

static string_id expected_stack(struct model *model, unsigned process, const struct chain *chain)
{
    char text[MAX_DEPTH * 32], *end = text;

    for (size_t i = chain->depth; i-- > 0;) {
        uint64_t address = chain->addresses[i] - (i + 1 < chain->depth);
        int library = model->libraries[process][address / SLOT_SIZE - 1];
        end += library ? sprintf(end, "lib%d+0x%" PRIx64 ";", library, address % SLOT_SIZE)
                       : sprintf(end, "[unknown]+0x%" PRIx64 ";", address);
    }
    return strtab_add(&model->texts, text);
}

static void put_sample_head(struct model *model, uint32_t pid, uint32_t tid, uint64_t time_ns,
                            uint64_t depth)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t time_ns, depth;
    } head = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(head) + 8 * depth},
              pid,
              tid,
              time_ns,
              depth};

    bytes_put(&model->file, &head, sizeof(head));
}

/* Threads of different processes often have the same chain. */
static void put_sample(struct model *model, uint64_t time_ns)
{
    unsigned thread = pick(model, THREADS), process = thread % PROCESSES;
    struct chain *chain = &model->chains[thread];
    size_t kept = pick(model, chain->depth + 1);

    if (!pick(model, 4))
        *chain = model->chains[pick(model, THREADS)];
    kept = MIN(kept, chain->depth);
    chain->depth = pick(model, MAX_DEPTH) + 1;
    for (size_t i = kept; i < chain->depth; i++)
        chain->addresses[i] = (pick(model, SLOTS) + 1ull) * SLOT_SIZE + pick(model, 1u << i) + 1;

    put_sample_head(model, process + 1, thread + 1, time_ns, chain->depth);
    for (size_t i = chain->depth; i-- > 0;)
        bytes_put(&model->file, &chain->addresses[i], 8);
    model->stacks[time_ns] = expected_stack(model, process, chain);
}

static void assert_stack(const struct timeline *timeline, stack_id stack, const char *expected)
{
    char text[MAX_DEPTH * 32] = "", *end = text;

    for (; stack; stack = profile_caller(&timeline->profile, stack))
        end +=
            sprintf(end, "%s;",
                    strtab_get(&timeline->strings, profile_frame(&timeline->profile, stack)->name));
    assert_string_equal(text, expected);
}

static void import(struct timeline *timeline, struct model *model)
{
    struct sources sources = {0};

    timeline_init(timeline);
    if (model->map)
        assert_true(sources_add_bytes(&sources, "perf-1.map", model->map, strlen(model->map)));
    if (model->dump.count)
        assert_true(
            sources_add_bytes(&sources, "jit-1.dump", model->dump.items, model->dump.count));
    assert_true(sources_add_bytes(&sources, "perf.data", model->file.items, model->file.count));
    assert_true(import_sources(timeline, &sources, &(struct import_options){0}));
    sources_finish(&sources);
    vec_finish(&model->file);
    vec_finish(&model->dump);
}

static void each_address_has_the_name_of_its_process_and_time(void **state)
{
    static struct model model = {.seed = 1};
    struct timeline timeline;

    put_head(&model);
    for (uint64_t time_ns = 1; time_ns <= SAMPLES; time_ns++) {
        if (!pick(&model, 200))
            put_mapping(&model);
        put_sample(&model, time_ns);
    }
    import(&timeline, &model);
    assert_int_equal(timeline.profile.samples.count, SAMPLES);
    vec_foreach (sample, &timeline.profile.samples)
        assert_stack(&timeline, sample->stack,
                     strtab_get(&model.texts, model.stacks[sample->time_ns]));

    timeline_finish(&timeline);
    strtab_finish(&model.texts);
}

static void jit_code_that_recurs_counts_once_for_each_sample(void **state)
{
    static struct model model = {.seed = 1,
                                 .map = "1000 1000 a\n2000 1000 b\n3000 1000 c\n4000 1000 d\n"};
    uint64_t own[SLOTS] = {0}, total[SLOTS] = {0};
    struct timeline timeline;

    put_head(&model);
    for (unsigned slot = 0; slot < SLOTS; slot++)
        map_slot(&model, 0, slot, "//anon");
    for (uint64_t time_ns = 1; time_ns <= SAMPLES; time_ns++) {
        unsigned depth = pick(&model, 6) + 1, seen = 0;
        put_sample_head(&model, 1, pick(&model, THREADS) + 1, time_ns, depth);
        for (unsigned i = 0; i < depth; i++) {
            unsigned slot = pick(&model, SLOTS);
            uint64_t address = (slot + 1ull) * SLOT_SIZE + 1 + pick(&model, 2);
            bytes_put(&model.file, &address, sizeof(address));
            own[slot] += !i;
            total[slot] += !(seen >> slot & 1);
            seen |= 1u << slot;
        }
    }
    import(&timeline, &model);
    assert_int_equal(timeline.jit.codes.count, SLOTS);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        assert_int_equal(timeline.jit.codes.items[slot].samples, own[slot]);
        assert_int_equal(timeline.jit.codes.items[slot].total_samples, total[slot]);
    }
    timeline_finish(&timeline);
}

static void load_code(struct model *model, unsigned slot, uint64_t time_ns)
{
    uint64_t address = (slot + 1ull) * SLOT_SIZE;
    struct {
        struct jitdump_record_header header;
        struct jitdump_load load;
        char name[24], code[8];
    } record = {{JITDUMP_LOAD, sizeof(record), time_ns},
                {1, 1, address, address, sizeof(record.code), model->dump.count}};

    model->libraries[0][slot]++;
    sprintf(record.name, "code%u.%d", slot, model->libraries[0][slot]);
    bytes_put(&model->dump, &record, sizeof(record));
}

static void put_sample_in_each_slot(struct model *model, uint64_t time_ns)
{
    put_sample_head(model, 1, 1, time_ns, SLOTS);
    for (unsigned slot = 0; slot < SLOTS; slot++)
        bytes_put(&model->file, &(uint64_t){(slot + 1ull) * SLOT_SIZE + 1}, sizeof(uint64_t));
}

/* All samples have the same addresses, so only the time tells that a caller is other code now. */
static void a_caller_gets_its_new_name_when_its_code_is_replaced(void **state)
{
    static struct model model = {.seed = 1};
    const struct jitdump_header header = {JITDUMP_MAGIC, 1, sizeof(header), .pid = 1};
    const struct perf_event_header round = {PERF_USER_FINISHED_ROUND, 0, sizeof(round)};
    struct timeline timeline;

    put_head(&model);
    bytes_put(&model.dump, &header, sizeof(header));
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        map_slot(&model, 0, slot, "//anon");
        load_code(&model, slot, 1);
    }
    for (uint64_t time_ns = 2; time_ns <= SAMPLES; time_ns++) {
        char text[MAX_DEPTH * 32], *end = text;

        if (!pick(&model, 50))
            load_code(&model, pick(&model, SLOTS), time_ns);
        put_sample_in_each_slot(&model, time_ns);
        for (unsigned slot = 0; slot < SLOTS; slot++)
            end += sprintf(end, "code%u.%d;", slot, model.libraries[0][slot]);
        model.stacks[time_ns] = strtab_add(&model.texts, text);
    }
    /* A sample that comes too late to be sorted has the old names. */
    bytes_put(&model.file, &round, sizeof(round));
    bytes_put(&model.file, &round, sizeof(round));
    put_sample_in_each_slot(&model, 2);
    import(&timeline, &model);
    assert_int_equal(timeline.profile.samples.count, SAMPLES);
    vec_foreach (sample, &timeline.profile.samples)
        assert_stack(&timeline, sample->stack,
                     strtab_get(&model.texts, model.stacks[sample->time_ns]));

    timeline_finish(&timeline);
    strtab_finish(&model.texts);
}

/* Maps this program at address 0, without its build id. More `slashes` make it another module. */
static void put_own_mapping(struct model *model, uint32_t pid, size_t slashes)
{
    struct stat status;
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        uint64_t start, size, offset, device, inode, generation, flags;
        char path[128];
    } record = {
        {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, sizeof(record)}, pid, pid, .size = SLOT_SIZE};

    memset(record.path, '/', slashes);
    snprintf(record.path + slashes, sizeof(record.path) - slashes, "/proc/self/exe");
    assert_int_equal(stat(record.path, &status), 0);
    record.inode = status.st_ino;
    bytes_put(&model->file, &record, sizeof(record));
}

/* Together they have more steps than the reader holds at a time. */
static void processes_with_the_same_deep_chain_share_its_stack(void **state)
{
    static struct model model;
    const uint64_t count = 300, depth = 2000;
    struct timeline timeline;

    put_head(&model);
    for (uint32_t pid = 1; pid <= count; pid++) {
        put_own_mapping(&model, pid, 0);
        put_sample_head(&model, pid, pid, pid, depth);
        for (uint64_t address = 2; address < 2 + depth; address++)
            bytes_put(&model.file, &address, sizeof(address));
    }
    import(&timeline, &model);
    assert_int_equal(timeline.profile.samples.count, count);
    assert_int_equal(timeline.profile.binaries.count, 2);
    assert_true(timeline.profile.binaries.items[1].build_id);
    vec_foreach (sample, &timeline.profile.samples)
        assert_int_equal(sample->stack, timeline.profile.stacks.count - 1);
    timeline_finish(&timeline);
}

static void more_libraries_than_the_soft_limit_on_files_are_all_read(void **state)
{
    static struct model model;
    const uint64_t count = 60, address = 2;
    struct timeline timeline;
    struct rlimit limit;

    put_head(&model);
    for (uint32_t pid = 1; pid <= count; pid++) {
        put_own_mapping(&model, pid, pid);
        put_sample_head(&model, pid, pid, pid, 1);
        bytes_put(&model.file, &address, sizeof(address));
    }
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = count / 2;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    import(&timeline, &model);
    assert_int_equal(timeline.profile.binaries.count, count + 1);
    for (size_t id = 1; id <= count; id++)
        assert_true(timeline.profile.binaries.items[id].build_id);
    timeline_finish(&timeline);
}

static void a_function_stays_when_there_is_no_room_for_inlined_ones(void **state)
{
    struct stack_builder builder;
    struct timeline timeline;

    timeline_init(&timeline);
    stack_builder_init(&builder, &timeline, NULL);
    builder.nodes_left = 0;

    stack_frame_id frame = profile_add_frame(&timeline.profile, (struct stack_frame){.line = 1});
    stack_id stack = stack_builder_push_frames(&builder, 0, frame);
    assert_int_equal(timeline.profile.stacks.items[stack].frame, frame);
    stack_builder_finish(&builder);
    timeline_finish(&timeline);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(each_address_has_the_name_of_its_process_and_time),
        TEST(jit_code_that_recurs_counts_once_for_each_sample),
        TEST(a_caller_gets_its_new_name_when_its_code_is_replaced),
        TEST(processes_with_the_same_deep_chain_share_its_stack),
        TEST(more_libraries_than_the_soft_limit_on_files_are_all_read),
        TEST(a_function_stays_when_there_is_no_room_for_inlined_ones),
    };

    return RUN_TESTS(tests, NULL);
}
