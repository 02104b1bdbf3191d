#include "import/perf/perf_script.h"

#include <inttypes.h>

#include "import/base/stack_builder.h"
#include "import/io/text_stream.h"
#include "import/perf/perf_clock.h"
#include "import/perf/perf_script_line.h"
#include "import/perf/perf_stream.h"
#include "import/perf/perf_threads.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define MAX_LINE_SIZE (64 << 10)
#define LINES_TO_RECOGNISE 256
/* Without --ns, perf cuts times off at the microsecond. */
#define TIME_STEP_NS 1000
#define RECORD_PREFIX "PERF_RECORD_"
#define FIELDS_ADVICE                                                                              \
    "print it with `perf script --header --ns -F comm,pid,tid,time,period,event,ip,sym,dso`"

enum event_class {
    EVENT_OTHER,
    EVENT_CLOCK,
    EVENT_CYCLES,
};

struct script {
    struct timeline *timeline;
    struct names *names;
    struct map functions; /* their names in the timeline, by those that perf printed */
    struct map pids;      /* by tid, of the threads that other inputs know */
    enum event_class time_class;
    int clock_id;
    int64_t last_ns;
    uint64_t sample_count, skipped_lines;

    /* The sample whose frames are being read, if it has a thread. */
    struct sample sample;
    stack_id root;
    VEC(struct stack_frame) frames; /* innermost first */
    bool has_stack;
};

/* Copies the next line, or as much as fits. */
static bool next_line(struct text_stream *text, char line[static MAX_LINE_SIZE])
{
    struct cursor bytes;

    if (!text_stream_next(text, &bytes))
        return false;

    size_t length = MIN(bytes.left, MAX_LINE_SIZE - 1);
    cursor_read(&bytes, line, length);
    line[length] = '\0';
    return true;
}

static bool recognises(const struct input_file *file)
{
    struct text_stream *text = text_stream_create(file);
    struct script_sample sample;
    char line[MAX_LINE_SIZE];
    bool found = false;

    for (int i = 0; !found && i < LINES_TO_RECOGNISE && next_line(text, line); i++)
        found = *line != '#' && script_parse_sample(line, &sample);
    text_stream_destroy(text);
    return found;
}

static string_id add_function(struct script *script, const char *symbol)
{
    struct strtab *strings = &script->timeline->strings;
    string_id printed = strtab_add(&script->names->strings, symbol);
    string_id name = map_get(&script->functions, printed, 0);

    if (!name) {
        string_id demangled = names_add_function(script->names, symbol);
        name = strtab_add(strings, strtab_get(&script->names->strings, demangled));
        map_put(&script->functions, printed, 0, name);
    }
    return name;
}

static void add_frame(struct script *script, const struct script_frame *parsed)
{
    struct strtab *strings = &script->timeline->strings;
    bool in_kernel = !strcmp(parsed->path, PERF_KERNEL_MAPPING);
    const char *path = in_kernel       ? MODULE_PATH_KERNEL
                       : *parsed->path ? parsed->path
                                       : MODULE_PATH_UNKNOWN;
    struct stack_frame frame = {
        .name = *parsed->function
                    ? add_function(script, parsed->function)
                    : strtab_printf(strings, "%s+0x%" PRIx64, basename(path), parsed->address),
        .binary = profile_binary(&script->timeline->profile,
                                 (struct binary){strtab_add(strings, path), 0}),
        .address = parsed->address,
        .inline_depth = parsed->is_inlined,
        .kind = *parsed->function ? FRAME_NAMED : FRAME_UNNAMED,
        .in_kernel = in_kernel || parsed->address >> 63,
    };

    vec_push(&script->frames, frame);
}

static void finish_sample(struct script *script)
{
    struct profile *profile = &script->timeline->profile;
    stack_id stack = script->root;

    if (!script->sample.thread)
        return;
    /* perf ends a stack that it could not finish with this address. */
    if (script->frames.count > 1 && vec_last(&script->frames)->address == UINT64_MAX) {
        script->frames.count--;
        stack = stack_builder_cut(script->timeline, stack);
    }
    if (!script->frames.count)
        add_frame(script, &(struct script_frame){.function = "", .path = ""});
    for (size_t i = script->frames.count; i-- > 0;) {
        /* perf prints "(inlined)" in place of the path, which its caller's line has. */
        struct stack_frame *frame = &script->frames.items[i];
        if (frame->inline_depth && i + 1 < script->frames.count &&
            frame[1].address == frame->address) {
            frame->binary = frame[1].binary;
            frame->inline_depth += frame[1].inline_depth;
        }
        stack = profile_push(profile, stack, profile_add_frame(profile, *frame));
    }

    sample_list *list = script->root ? &profile->other_samples : &profile->samples;
    script->sample.stack = stack;
    vec_push(list, script->sample);
    script->sample_count++;
    script->sample.thread = 0;
    script->frames.count = 0;
}

static enum event_class classify(const char *event)
{
    if (!*event || !strncmp(event, "cpu-clock", 9) || !strncmp(event, "task-clock", 10))
        return EVENT_CLOCK;
    if (!strncmp(event, "cycles", 6) || !strncmp(event, "cpu-cycles", 10) ||
        strstr(event, "/cycles"))
        return EVENT_CYCLES;
    return EVENT_OTHER;
}

static bool names_time_event(const char *line)
{
    for (const char *word = line; *(word += strspn(word, " "));) {
        size_t length = strcspn(word, " ");
        if (word[length - 1] == ':' && classify(word))
            return true;
        word += length;
    }
    return false;
}

static const char *find_flaw(const struct input_file *file)
{
    struct text_stream *text = text_stream_create(file);
    char line[MAX_LINE_SIZE];
    int lines = 0, perfs = 0;
    bool has_times = false;

    for (int i = 0; i < LINES_TO_RECOGNISE && next_line(text, line); i++) {
        if (!*line || *line == '#')
            continue;
        lines++;
        perfs += script_has_address(line) || names_time_event(line);
        has_times |= script_has_time(line);
    }
    text_stream_destroy(text);
    if (!perfs || 2 * perfs < lines)
        return NULL;
    return has_times ? "`perf script` text without thread ids; " FIELDS_ADVICE
                     : "`perf script` text without times; " FIELDS_ADVICE;
}

/* By default perf prints no pid. A thread that no other input knows becomes its own process. */
static thread_id find_thread(struct script *script, const struct script_sample *parsed)
{
    int32_t tid = MAX(parsed->tid, 0);
    int32_t pid = parsed->pid > 0 ? parsed->pid : (int32_t)map_get(&script->pids, (uint32_t)tid, 0);
    thread_id thread = timeline_thread(script->timeline, pid ? pid : tid, tid);

    perf_name_thread(script->timeline, thread,
                     strtab_add(&script->timeline->strings, parsed->name));
    return thread;
}

static void begin_sample(struct script *script, const struct script_sample *parsed)
{
    enum event_class class = classify(parsed->event);
    struct script_frame frame;

    if (!script->time_class)
        script->time_class = class;
    script->root = class && class == script->time_class
                       ? 0
                       : stack_builder_event(script->timeline, parsed->event);
    script->sample = (struct sample){
        .time_ns = parsed->time_ns,
        .thread = find_thread(script, parsed),
        .weight_ns = class == EVENT_CLOCK ? (uint32_t)MIN(parsed->period, UINT32_MAX) : 0,
        .cpu = perf_cpu_number(parsed->cpu),
    };
    script->last_ns = MAX(script->last_ns, parsed->time_ns);
    script->has_stack = false;
    if (script_parse_frame(parsed->rest, &frame))
        add_frame(script, &frame);
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static bool is_sample(const struct script_sample *parsed)
{
    return !starts_with(parsed->rest, RECORD_PREFIX) && !starts_with(parsed->event, RECORD_PREFIX);
}

/* The line goes on with "IN", "OUT" or "OUT preempt". */
static void add_switch(struct script *script, const struct script_sample *parsed)
{
    if (parsed->tid <= 0)
        return;

    struct schedule_event event = {
        .time_ns = parsed->time_ns,
        .thread = find_thread(script, parsed),
        .cpu = perf_cpu_number(parsed->cpu),
        .kind = strstr(parsed->rest, " OUT preempt") ? THREAD_PREEMPTED
                : strstr(parsed->rest, " OUT")       ? THREAD_ASLEEP
                                                     : THREAD_RUNNING,
    };
    schedule_add_event(&script->timeline->schedule, event);
    script->last_ns = MAX(script->last_ns, parsed->time_ns);
}

/* With --header, a line reads "# clockid: monotonic (1)". */
static void read_comment(struct script *script, const char *line)
{
    const char *bracket = strchr(line, '(');

    if (!strncmp(line, "# clockid: ", 11) && bracket)
        script->clock_id = (int)strtol(bracket + 1, NULL, 10);
}

static void read_line(struct script *script, char *line)
{
    struct script_sample sample;
    struct script_frame frame;

    if (script_parse_sample(line, &sample)) {
        finish_sample(script);
        if (starts_with(sample.rest, RECORD_PREFIX "SWITCH"))
            add_switch(script, &sample);
        else if (is_sample(&sample))
            begin_sample(script, &sample);
    } else if (!*line || *line == '#') {
        finish_sample(script);
        read_comment(script, line);
    } else if (script->sample.thread && (*line == '\t' || *line == ' ') &&
               script_parse_frame(line, &frame)) {
        /* A stack starts with the frame that the sample's own line may have given. */
        if (!script->has_stack)
            script->frames.count = 0;
        script->has_stack = true;
        add_frame(script, &frame);
    } else {
        script->skipped_lines++;
    }
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct script script = {
        .timeline = timeline, .names = options->names, .clock_id = PERF_CLOCK_UNSTATED};
    struct text_stream *text = text_stream_create(file);
    struct perf_clock clock;
    char line[MAX_LINE_SIZE];

    vec_foreach (thread, &timeline->threads)
        map_put(&script.pids, (uint32_t)thread->tid, 0,
                (uint32_t)timeline->processes.items[thread->process].pid);

    perf_clock_begin(&clock, timeline);
    while (next_line(text, line))
        read_line(&script, line);
    finish_sample(&script);
    text_stream_destroy(text);

    if (script.sample_count)
        perf_clock_align(
            &clock, script.clock_id, script.last_ns, file->path,
            "`perf record -k CLOCK_MONOTONIC` and `perf script --header --ns -F +pid`");
    else
        message("%s: holds no samples", file->path);
    if (script.skipped_lines)
        message("%s: skipped %s lines that are neither samples nor frames", file->path,
                text_count(script.skipped_lines).text);
    perf_clock_finish(&clock);
    vec_finish(&script.frames);
    map_finish(&script.pids);
    map_finish(&script.functions);
    return script.sample_count;
}

/* The first and the last sample of a text. */
struct end_sample {
    int64_t time_ns;
    int32_t tid;
    bool is_recorded;
};

static void find_ends(const struct input_file *file, struct end_sample ends[static 2])
{
    struct text_stream *text = text_stream_create(file);
    struct script_sample sample;
    char line[MAX_LINE_SIZE];

    while (next_line(text, line)) {
        if (*line == '#' || !script_parse_sample(line, &sample) || !is_sample(&sample))
            continue;
        ends[1] = (struct end_sample){sample.time_ns, sample.tid, false};
        if (!ends[0].time_ns)
            ends[0] = ends[1];
    }
    text_stream_destroy(text);
}

static void match_ends(void *user, const struct perf_event *event, const struct perf_record *record)
{
    struct end_sample *ends = user;

    (void)event;
    for (size_t i = 0; i < 2 && record->type == PERF_RECORD_SAMPLE; i++)
        ends[i].is_recorded |= record->tid == ends[i].tid &&
                               (uint64_t)(record->time_ns - ends[i].time_ns) < TIME_STEP_NS;
}

static bool is_printed_from(const struct input_file *file, const struct input_file *other)
{
    struct end_sample ends[2] = {{0}};
    struct perf_header header;

    if (!perf_header_init(&header, other)) {
        find_ends(file, ends);
        struct perf_stream_end end = perf_stream_read(other, &header, NULL, match_ends, ends);
        vec_finish(&end.holes);
    }
    perf_header_finish(&header);
    return ends[0].is_recorded && ends[1].is_recorded;
}

const struct reader perf_script_reader = {
    .recognises = recognises,
    .read = read_file,
    .needs = INPUT_CLOCKS | INPUT_CALLS | INPUT_THREADS,
    .gives = INPUT_SCHEDULE,
    .is_text = true,
    .is_made_from = is_printed_from,
    .flaw = find_flaw,
};
