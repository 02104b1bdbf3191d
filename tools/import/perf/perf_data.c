#include "import/perf/perf_data.h"

#include <sys/utsname.h>

#include "import/perf/perf_clock.h"
#include "import/perf/perf_stacks.h"
#include "import/perf/perf_stream.h"
#include "import/perf/perf_threads.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define MOST_UNREAD_SAMPLES 32

struct loss {
    int64_t begin_ns, end_ns;
    uint64_t count;
    const char *reason;
};

struct importer {
    struct timeline *timeline;
    struct perf_header header;
    struct modules modules; /* twins of the names', which another thread uses meanwhile */
    struct perf_tasks tasks;
    struct perf_jit jit;
    struct perf_stacks stacks;
    struct perf_threads threads;
    struct perf_clock clock;

    bool has_header; /* the next three are known */
    struct perf_event_attr time_event;
    struct perf_event_attr kernel_event; /* the same, unless the kernel has an event to itself */
    bool same_kernel;

    VEC(struct loss) losses;
    struct latest_times {
        int64_t last_ns, previous_ns;
    } times_by_cpu[CPU_UNKNOWN + 1];
    int64_t last_ns;
    uint64_t sample_count;
    struct map unread_counts; /* by thread */
};

static bool recognises(const struct input_file *file)
{
    return file->size >= 8 && (!memcmp(file->bytes, PERF_FILE_MAGIC, 8) ||
                               !memcmp(file->bytes, PERF_FILE_MAGIC_SWAPPED, 8));
}

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static bool is_clock(const struct perf_event_attr *attr)
{
    return is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
           is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

/* How well an event's samples show where CPU time goes. 0: not at all. */
static int rank_as_time(const struct perf_event_attr *attr)
{
    bool is_cycles =
        attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;

    if (is_clock(attr) || is_cycles)
        return 2;
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
           attr->type != PERF_TYPE_BREAKPOINT;
}

/* A hybrid CPU has the event once for each kind of core, which the high half of `config` names. */
static bool is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    return a->type == b->type && (uint32_t)a->config == (uint32_t)b->config &&
           a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

static bool is_time_event(const struct importer *importer, const struct perf_event_attr *attr)
{
    return rank_as_time(attr) && (is_same_event(attr, &importer->time_event) ||
                                  is_same_event(attr, &importer->kernel_event));
}

/* Of equally good events, the one that sees more. */
static int merit(const struct perf_event_attr *attr)
{
    return rank_as_time(attr) << 2 | !attr->exclude_user << 1 | !attr->exclude_kernel;
}

/* The two never sample the same time. */
static void choose_time_events(struct importer *importer)
{
    const struct perf_event_attr *best = &importer->header.events.items[0].attr;

    vec_foreach (event, &importer->header.events) {
        if (merit(&event->attr) > merit(best))
            best = &event->attr;
    }
    importer->time_event = importer->kernel_event = *best;
    vec_foreach (event, &importer->header.events) {
        if (importer->kernel_event.exclude_kernel && !event->attr.exclude_kernel &&
            rank_as_time(&event->attr) == rank_as_time(best))
            importer->kernel_event = event->attr;
    }
}

/* Waits for the first of the kernel's records, since a pipe's header comes as records too. */
static void apply_header(struct importer *importer)
{
    const struct perf_header *header = &importer->header;
    const char *release = strtab_get(&header->strings, header->release);
    struct profile *profile = &importer->timeline->profile;
    struct utsname here = {0};

    uname(&here);
    importer->has_header = true;
    importer->same_kernel = !strcmp(release, here.release);
    importer->stacks.family = perf_cpu_family(
        header->machine ? strtab_get(&header->strings, header->machine) : here.machine);
    importer->threads.tells_preemption = !*release || strverscmp(release, "4.17") >= 0;

    choose_time_events(importer);
    vec_foreach (event, &header->events)
        importer->threads.has_switches |= event->attr.context_switch;
    importer->threads.is_on_timeline_clock =
        importer->time_event.use_clockid && importer->time_event.clockid == CLOCK_MONOTONIC;
    profile->user_only =
        importer->kernel_event.exclude_kernel && (profile->user_only || !profile->samples.count);
    perf_jit_set_clock(&importer->jit, &importer->time_event, importer->same_kernel);
}

static uint32_t weight_ns(const struct perf_event_attr *attr, const struct perf_sample *sample)
{
    if (is_clock(attr) && sample->period)
        return (uint32_t)MIN(sample->period, UINT32_MAX);
    if (attr->freq && attr->sample_freq)
        return (uint32_t)(1000000000 / attr->sample_freq);
    return is_clock(attr) ? (uint32_t)MIN(attr->sample_period, UINT32_MAX) : 0;
}

static void add_other_sample(struct importer *importer, const struct perf_event *event,
                             const struct perf_record *record, struct sample sample)
{
    const struct perf_event_attr *attr = &event->attr;
    const char *name = strtab_get(&importer->header.strings, event->name);
    struct perf_waking waking;

    if (attr->type == PERF_TYPE_TRACEPOINT && attr->config == importer->header.waking.id &&
        perf_waking_decode(&waking, &importer->header.waking, record))
        perf_threads_wake(&importer->threads, record, &waking);

    if (is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) || !strcmp(name, "sched:sched_switch"))
        perf_stacks_add(&importer->stacks, sample, SAMPLE_OF_SLEEP, NULL, attr, record);
    perf_stacks_add(&importer->stacks, sample, SAMPLE_OF_EVENT, *name ? name : "other event", attr,
                    record);
}

static void add_unread_sample(struct importer *importer, const struct perf_event_attr *attr,
                              const struct perf_record *record, struct sample sample)
{
    uint32_t count = map_get(&importer->unread_counts, sample.thread, 0);

    if (count == MOST_UNREAD_SAMPLES)
        return;
    map_put(&importer->unread_counts, sample.thread, 0, count + 1);
    perf_stacks_add(&importer->stacks, sample, SAMPLE_UNREAD, NULL, attr, record);
}

static void add_sample(struct importer *importer, const struct perf_event *event,
                       const struct perf_record *record)
{
    struct sample sample = {
        .time_ns = record->time_ns,
        .thread = perf_threads_get(&importer->threads, record),
        .cpu = perf_cpu_number(record->cpu),
    };

    importer->sample_count++;
    if (!perf_threads_want(&importer->threads, record->time_ns, record->time_ns)) {
        add_unread_sample(importer, &event->attr, record, sample);
        return;
    }
    if (!is_time_event(importer, &event->attr)) {
        add_other_sample(importer, event, record, sample);
        return;
    }
    sample.weight_ns = weight_ns(&event->attr, &record->sample);
    perf_stacks_add(&importer->stacks, sample, SAMPLE_OF_TIME, NULL, &event->attr, record);
}

/* perf lists build ids by path, apart from the mappings. */
static void add_mapping(struct importer *importer, struct perf_record record)
{
    struct module_key *key = &record.mapping.key;

    if (!key->build_id.size) {
        const char *path = perf_record_in_kernel(&record) ? PERF_KERNEL_MAPPING : key->path;
        key->build_id = perf_header_build_id(&importer->header, path);
    }
    struct module *module = perf_tasks_apply(&importer->tasks, &record);
    if (module)
        module->same_kernel = importer->same_kernel;
    perf_jit_add_mapping(&importer->jit, &record, module);
}

/* The kernel reports a loss once the ring has room again, so it began at the ring's last record.
 * The record that found room has its time taken before the report's, and so is sorted before it. */
static void add_loss(struct importer *importer, const struct perf_record *record)
{
    struct latest_times times = importer->times_by_cpu[perf_cpu_number(record->cpu)];
    bool follows_finder =
        record->type == PERF_RECORD_LOST && record->time_ns - times.last_ns < NS_PER_MS / 10;
    int64_t before_ns = follows_finder ? times.previous_ns : times.last_ns;
    struct loss loss = {before_ns ? before_ns : record->time_ns, record->time_ns, record->lost,
                        "CPU samples and switches lost: the ring was full"};

    /* perf ends a file with totals, which have no time and repeat the losses before them. */
    if (!record->time_ns)
        return;
    if (record->type == PERF_RECORD_LOST)
        vec_push(&importer->timeline->schedule.gaps,
                 (struct schedule_gap){loss.begin_ns, loss.end_ns});
    else if (record->type == PERF_RECORD_THROTTLE)
        loss.reason = "CPU samples lost: the kernel throttled sampling";
    else
        loss.reason = "CPU samples lost";
    vec_push(&importer->losses, loss);
}

static void handle_record(void *user, const struct perf_event *event,
                          const struct perf_record *record)
{
    struct importer *importer = user;

    if (!importer->has_header)
        apply_header(importer);
    perf_threads_apply(&importer->threads, record);
    perf_jit_apply(&importer->jit, record);

    if (record->type == PERF_RECORD_SAMPLE)
        add_sample(importer, event, record);
    else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        add_mapping(importer, *record);
    else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES ||
             record->type == PERF_RECORD_THROTTLE)
        add_loss(importer, record);
    else
        perf_tasks_apply(&importer->tasks, record);

    importer->last_ns = MAX(importer->last_ns, record->time_ns);
    struct latest_times *times = &importer->times_by_cpu[perf_cpu_number(record->cpu)];
    if (record->time_ns)
        *times = (struct latest_times){record->time_ns, times->last_ns};
}

static void align_times(struct importer *importer, const char *path)
{
    const struct perf_event_attr *attr = &importer->time_event;
    uint64_t lost = 0;

    importer->clock.guess_ns = importer->jit.offset_ns;
    perf_clock_align(&importer->clock, attr->use_clockid ? attr->clockid : PERF_CLOCK_UNSTATED,
                     importer->last_ns, path, "`perf record -k CLOCK_MONOTONIC`");
    vec_foreach (loss, &importer->losses) {
        timeline_add_loss(
            importer->timeline, 0, perf_clock_convert(&importer->clock, loss->begin_ns),
            perf_clock_convert(&importer->clock, loss->end_ns), loss->count, loss->reason);
        lost += loss->count;
    }
    if (lost)
        message("%s: %s events were lost while it was recorded", path, text_count(lost).text);
}

static void report_holes(struct importer *importer, const char *path, struct perf_stream_end *end)
{
    if (end->holes.count)
        message("%s: damaged at byte %zu%s; went on at the next sound record", path,
                end->holes.items->offset, end->holes.count > 1 ? " and later" : "");
    vec_foreach (hole, &end->holes) {
        struct schedule_gap gap = {hole->before_ns ? MIN(hole->before_ns, hole->after_ns)
                                                   : hole->after_ns,
                                   hole->after_ns};
        vec_push(&importer->timeline->schedule.gaps, gap);
        vec_push(&importer->losses,
                 (struct loss){gap.begin_ns, gap.end_ns, 0,
                               "CPU samples and switches lost: the file is damaged"});
    }
    vec_finish(&end->holes);
}

static void report_damage(struct importer *importer, const struct input_file *file,
                          struct perf_stream_end end)
{
    const struct cursor *records = &importer->header.records;
    size_t offset = file->size;
    bool is_growing = input_file_is_growing(file);

    report_holes(importer, file->path, &end);
    importer->timeline->schedule.is_cut_off |= end.problem || importer->header.cut_off;
    if (end.problem)
        offset = (size_t)(records->at - (const uint8_t *)file->bytes) + records->left - end.left;
    if (end.is_too_tight)
        message("%s: %s, so it is refused", file->path, end.problem);
    else if ((end.problem || importer->header.cut_off) && !is_growing)
        message("%s: %s at byte %zu; kept the %s samples before it", file->path,
                end.problem ? end.problem : "cut off", offset,
                text_count(importer->sample_count).text);
    else if (!importer->has_header)
        message("%s: holds no records", file->path);
    if (importer->header.unfinished && !is_growing)
        message("%s: the recorder did not finish this file, so its end may be missing", file->path);
    if (end.skipped)
        message("%s: skipped %s damaged record%s", file->path, text_count(end.skipped).text,
                end.skipped == 1 ? "" : "s");
}

static void read_records(struct importer *importer, const struct input_file *file,
                         const struct import_options *options)
{
    struct modules *modules = &importer->modules;

    modules_init_twin(modules, &options->names->modules);
    perf_tasks_init(&importer->tasks, modules);
    perf_jit_init(&importer->jit, options->jit, modules, &importer->header, file->path);
    perf_stacks_init(&importer->stacks, importer->timeline, options->names, &importer->tasks,
                     &importer->jit);
    perf_threads_init(&importer->threads, importer->timeline);
    perf_clock_begin(&importer->clock, importer->timeline);

    const span_list *wanted = importer->timeline->is_excerpt ? &importer->timeline->excerpt : NULL;
    struct perf_stream_end end =
        perf_stream_read(file, &importer->header, wanted, handle_record, importer);
    perf_stacks_finish(&importer->stacks);
    *options->refused |= end.is_too_tight;
    report_damage(importer, file, end);
    if (importer->has_header && !end.is_too_tight)
        align_times(importer, file->path);

    vec_finish(&importer->losses);
    map_finish(&importer->unread_counts);
    perf_clock_finish(&importer->clock);
    perf_threads_finish(&importer->threads);
    perf_jit_finish(&importer->jit);
    perf_tasks_finish(&importer->tasks);
    modules_finish(modules);
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct importer *importer = xcalloc(1, sizeof(*importer));
    const char *problem = perf_header_init(&importer->header, file);

    importer->timeline = timeline;
    if (problem)
        message("%s: %s", file->path, problem);
    else
        read_records(importer, file, options);

    bool has_records = importer->has_header;
    perf_header_finish(&importer->header);
    free(importer);
    return has_records;
}

static int64_t first_sample_ns(const struct input_file *file)
{
    struct perf_header header;
    struct perf_event_header head;
    struct perf_record record = {0};
    struct cursor bytes;
    bool is_readable = !perf_header_init(&header, file);

    while (is_readable && !record.time_ns && perf_record_next(&header.records, &head, &bytes)) {
        const struct perf_event *event = perf_header_event(&header, bytes);
        if (head.type == PERF_USER_ATTR)
            perf_header_add_record(&header, bytes, (struct cursor){0});
        else if (head.type == PERF_RECORD_SAMPLE && event)
            perf_record_decode(&record, &event->attr, bytes);
    }
    perf_header_finish(&header);
    return record.time_ns;
}

const struct reader perf_data_reader = {
    .recognises = recognises,
    .read = read_file,
    .needs = INPUT_SYMBOLS | INPUT_CLOCKS | INPUT_CALLS | INPUT_JIT_CODE,
    .gives = INPUT_THREADS | INPUT_SCHEDULE,
    .reads_excerpts = true,
    .header_size = sizeof(struct perf_file_header),
    .start_ns = first_sample_ns,
};
