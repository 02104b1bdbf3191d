#include "import/notes/record_notes.h"

#include "formats/notes_format.h"
#include "import/base/stack_builder.h"
#include "import/notes/growths.h"
#include "timeline/wine_threads.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/time.h"

#define MAX_INLINE_DEPTH 1024
/* After damage, this many sound headers in a row show where to go on. */
#define SOUND_RUN 4
#define MAX_TYPE 63
#define MOST_UNREAD_STACKS 8

struct caller {
    uint32_t caller;
    struct code_address address; /* no module for the root of a cut stack */
    stack_id stack;
};

struct fact {
    const char *key, *value;
};

struct omitted {
    struct schedule_gap span;
    uint8_t reason; /* enum noted_omission */
    bool is_first;  /* nothing was kept before it */
    uint64_t count;
};

/* A thread's last sleep, if that began outside the excerpt. */
struct unread_sleep {
    int64_t time_ns;
    struct cursor details; /* with no bytes if there is none */
    unsigned stack_count;  /* of the thread's earlier ones, whose stacks were kept */
};

/* The arrays go by the file's own numbers, and each starts with a blank. */
struct notes {
    struct timeline *timeline;
    struct names *names;
    VEC(struct module *) modules;
    VEC(string_id) strings;
    VEC(struct caller) callers;
    VEC(struct sleep_stack) sleeps;  /* `stack` is the number of a caller */
    VEC(struct unread_sleep) unread; /* by thread */
    sample_list unread_stacks;       /* here too `stack` is the number of a caller */
    struct map objects;              /* their numbers, by what the notes call them and by process */
    VEC(struct fact) facts;
    VEC(struct omitted) omissions;
    growth_list growths;
    int64_t start_ns, end_ns;
    bool ended;
    const uint8_t *first_damage;
    size_t size, skipped_bytes;
};

static bool recognises(const struct input_file *file)
{
    return file->size >= strlen(NOTES_MAGIC) &&
           !memcmp(file->bytes, NOTES_MAGIC, strlen(NOTES_MAGIC));
}

static int64_t read_time(struct cursor *fields)
{
    uint64_t time_ns = cursor_u64(fields);

    fields->failed |= time_ns > MAX_TIME_NS;
    return fields->failed ? 0 : (int64_t)time_ns;
}

/* The number of something that has been read already. */
static uint32_t read_number(struct cursor *fields, size_t count)
{
    uint32_t number = cursor_u32(fields);

    fields->failed |= number >= count;
    return fields->failed ? 0 : number;
}

/* How many of the kind, of which `count` are known, were lost to damage just before this one. */
static size_t count_missing(struct notes *notes, struct cursor *fields, size_t count)
{
    if (!fields->left && !notes->first_damage)
        return 0;

    size_t missing = cursor_u32(fields) - count;
    fields->failed |= missing > notes->skipped_bytes / sizeof(struct note_header) ||
                      count + missing > notes->size / sizeof(struct note_header) + 1;
    return fields->failed ? 0 : missing;
}

/* Adds a module, a string or a caller under its own number, with blanks for any that are missing.
 */
#define ADD_NUMBERED(notes, fields, vec, item, blank)                                              \
    do {                                                                                           \
        for (size_t missing = count_missing(notes, fields, (vec)->count); missing; missing--)      \
            vec_push(vec, blank);                                                                  \
        if (!(fields)->failed)                                                                     \
            vec_push(vec, item);                                                                   \
    } while (0)

static thread_id read_thread(struct notes *notes, struct cursor *fields)
{
    int32_t pid = (int32_t)cursor_u32(fields);
    int32_t tid = (int32_t)cursor_u32(fields);

    return pid > 0 && tid > 0 ? timeline_thread(notes->timeline, pid, tid) : 0;
}

static struct build_id read_build_id(struct cursor *fields)
{
    uint8_t size = cursor_u8(fields);

    return build_id_from(cursor_take(fields, BUILD_ID_MAX_SIZE), size);
}

static struct code_address read_address(struct notes *notes, struct cursor *fields)
{
    struct module *module = notes->modules.items[read_number(fields, notes->modules.count)];

    return (struct code_address){.module = module, .offset = cursor_u64(fields)};
}

static void read_fact(struct notes *notes, struct cursor *fields)
{
    int64_t time_ns = read_time(fields);
    const char *key = cursor_string(fields);

    if (!notes->facts.count)
        notes->start_ns = time_ns;
    vec_push(&notes->facts, (struct fact){key, cursor_string(fields)});
}

static void read_clocks(struct notes *notes, struct cursor *fields)
{
    struct clock_reading reading;

    reading.ns[HOST_MONOTONIC] = read_time(fields);
    reading.ns[HOST_MONOTONIC_RAW] = read_time(fields);
    reading.ns[HOST_BOOTTIME] = read_time(fields);
    reading.ns[HOST_REALTIME] = (int64_t)cursor_u64(fields);
    if (fields->failed)
        return;
    clocks_add(&notes->timeline->clocks, reading);

    /* The last reading marks the end, up to which a thread that never woke was asleep. */
    notes->end_ns = MAX(notes->end_ns, reading.ns[HOST_MONOTONIC]);
}

static void read_module(struct notes *notes, struct cursor *fields)
{
    struct module_key key = {.inode = cursor_u64(fields)};

    key.generation = cursor_u64(fields);
    key.build_id = read_build_id(fields);
    struct build_id build_id = read_build_id(fields);
    key.path = cursor_string(fields);

    struct module *module = modules_get(&notes->names->modules, &key);
    if (fields->left)
        module->image_size = cursor_u32(fields);
    if (!module->build_id.size)
        module->build_id = build_id;
    ADD_NUMBERED(notes, fields, &notes->modules, module, NULL);
    if (fields->left >= 2 * sizeof(uint64_t)) {
        module->file_size = cursor_u64(fields);
        module->file_time_ns = (int64_t)cursor_u64(fields);
    }
}

static void read_string(struct notes *notes, struct cursor *fields)
{
    string_id id = strtab_add(&notes->names->strings, cursor_string(fields));

    ADD_NUMBERED(notes, fields, &notes->strings, id, 0);
}

static void read_location(struct notes *notes, struct cursor *fields)
{
    struct code_address address = read_address(notes, fields);
    struct location location = {.has_address = cursor_u8(fields)};

    location.address = cursor_u64(fields);
    location.function_start = cursor_u64(fields);
    location.first_frame = (uint32_t)notes->names->frames.count;
    location.frame_count = read_number(fields, MAX_INLINE_DEPTH);
    for (uint32_t i = 0; i < location.frame_count && !fields->failed; i++) {
        struct source_frame frame;
        frame.function = notes->strings.items[read_number(fields, notes->strings.count)];
        frame.file = notes->strings.items[read_number(fields, notes->strings.count)];
        frame.line = cursor_u32(fields);
        vec_push(&notes->names->frames, frame);
    }
    location.is_spin = fields->left && cursor_u8(fields);
    if (!fields->failed && address.module)
        names_store(notes->names, address.module, address.offset, location);
}

static void read_caller(struct notes *notes, struct cursor *fields)
{
    struct caller caller = {.caller = read_number(fields, notes->callers.count)};

    caller.address = read_address(notes, fields);
    ADD_NUMBERED(notes, fields, &notes->callers, caller, (struct caller){0});
}

static string_id read_timeline_string(struct notes *notes, struct cursor *fields)
{
    string_id id = notes->strings.items[read_number(fields, notes->strings.count)];

    return strtab_add(&notes->timeline->strings, strtab_get(&notes->names->strings, id));
}

static uint8_t read_cause(struct cursor *fields)
{
    static const uint8_t causes[] = {
        [NOTED_OTHER] = SLEEP_OTHER,     [NOTED_FUTEX] = SLEEP_FUTEX,
        [NOTED_TIMER] = SLEEP_TIMER,     [NOTED_POLL] = SLEEP_POLL,
        [NOTED_PIPE] = SLEEP_PIPE,       [NOTED_FILE] = SLEEP_FILE,
        [NOTED_DEVICE] = SLEEP_DEVICE,   [NOTED_PAGE_FAULT] = SLEEP_PAGE_FAULT,
        [NOTED_STOPPED] = SLEEP_STOPPED,
    };
    uint8_t noted = cursor_u8(fields);

    return noted < ARRAY_SIZE(causes) ? causes[noted] : SLEEP_OTHER;
}

/* What the sleep was on. */
static void read_object(struct notes *notes, struct cursor *fields, struct sleep_stack *sleep)
{
    struct timeline *timeline = notes->timeline;
    process_id process = timeline->threads.items[sleep->thread].process;
    uint64_t object = cursor_u64(fields);
    int32_t owner = (int32_t)cursor_u32(fields);

    if (fields->failed || !process)
        return;
    if (object && !map_get(&notes->objects, object, process))
        map_put(&notes->objects, object, process, (uint32_t)notes->objects.count + 1);
    sleep->sleep.object = map_get(&notes->objects, object, process);
    if (owner > 0)
        sleep->sleep.owner =
            timeline_own_thread(timeline, timeline->processes.items[process].pid, owner);
}

static void read_sleep_details(struct notes *notes, struct cursor *fields, struct sleep_stack sleep)
{
    sleep.stack = read_number(fields, notes->callers.count);
    if (fields->left) {
        sleep.sleep.cause = read_cause(fields);
        sleep.sleep.call = read_timeline_string(notes, fields);
        sleep.sleep.file = read_timeline_string(notes, fields);
        sleep.sleep.is_untimed = fields->left && cursor_u8(fields);
    }
    if (fields->left)
        read_object(notes, fields, &sleep);
    if (!fields->failed)
        vec_push(&notes->sleeps, sleep);
}

/* A sleep that began outside the excerpt may last into it, unless the thread's next came before. */
static void settle_unread(struct notes *notes, thread_id thread, int64_t next_ns)
{
    struct unread_sleep *last = &notes->unread.items[thread];

    if (!last->details.at)
        return;
    if (timeline_wants(notes->timeline, last->time_ns, next_ns)) {
        read_sleep_details(notes, &last->details,
                           (struct sleep_stack){.time_ns = last->time_ns, .thread = thread});
    } else if (last->stack_count < MOST_UNREAD_STACKS) {
        stack_id stack = read_number(&last->details, notes->callers.count);
        last->stack_count += stack != 0;
        if (stack)
            vec_push(&notes->unread_stacks, (struct sample){last->time_ns, thread, .stack = stack});
    }
    last->details = (struct cursor){0};
}

static void read_sleep(struct notes *notes, struct cursor *fields)
{
    struct sleep_stack sleep = {.time_ns = read_time(fields)};

    sleep.thread = read_thread(notes, fields);
    if (fields->failed)
        return;
    while (notes->unread.count <= sleep.thread)
        vec_push(&notes->unread, (struct unread_sleep){0});
    settle_unread(notes, sleep.thread, sleep.time_ns);
    if (timeline_wants(notes->timeline, sleep.time_ns, sleep.time_ns)) {
        read_sleep_details(notes, fields, sleep);
    } else {
        notes->unread.items[sleep.thread].time_ns = sleep.time_ns;
        notes->unread.items[sleep.thread].details = *fields;
    }
}

static void read_wake(struct notes *notes, struct cursor *fields)
{
    struct schedule *schedule = &notes->timeline->schedule;
    struct schedule_event event = {
        .time_ns = read_time(fields), .cpu = CPU_UNKNOWN, .kind = THREAD_WOKEN};

    schedule->has_wakers = true;
    if (!timeline_wants(notes->timeline, event.time_ns, event.time_ns))
        return;
    event.thread = read_thread(notes, fields);
    event.waker = read_thread(notes, fields);
    if (event.thread && !fields->failed)
        schedule_add_event(schedule, event);
}

static void read_wakes_lost(struct notes *notes, struct cursor *fields)
{
    int64_t time_ns = read_time(fields);
    uint64_t count = cursor_u64(fields);

    if (!fields->failed)
        timeline_add_loss(notes->timeline, 0, time_ns, time_ns, count,
                          "Wake-ups lost: the ring was full");
}

static void read_inner_id(struct notes *notes, struct cursor *fields)
{
    struct inner_thread thread = {.since_ns = read_time(fields)};

    thread.pid = (int32_t)cursor_u32(fields);
    thread.tid = (int32_t)cursor_u32(fields);
    thread.namespace = cursor_u64(fields);
    thread.inner_tid = (int32_t)cursor_u32(fields);
    if (!fields->failed && thread.pid > 0 && thread.tid > 0)
        pid_namespaces_add(&notes->timeline->pid_namespaces, thread);
}

static void read_wine_ids(struct notes *notes, struct cursor *fields)
{
    int64_t time_ns = read_time(fields);
    thread_id thread = read_thread(notes, fields);
    uint32_t wine_pid = cursor_u32(fields);
    uint32_t wine_tid = cursor_u32(fields);
    const char *program = cursor_string(fields);

    if (thread && !fields->failed)
        wine_ids_introduce(notes->timeline, wine_pid, wine_tid, thread, time_ns, program);
}

static void read_omission(struct notes *notes, struct cursor *fields)
{
    struct omitted omitted = {.span.begin_ns = read_time(fields)};

    omitted.span.end_ns = read_time(fields);
    omitted.reason = cursor_u8(fields);
    omitted.is_first = cursor_u8(fields);
    omitted.count = fields->left ? cursor_u64(fields) : 0;
    fields->failed |= omitted.span.end_ns < omitted.span.begin_ns;
    if (!fields->failed)
        vec_push(&notes->omissions, omitted);
}

struct reading {
    int64_t time_ns;
    int32_t pid, tid;
    uint32_t row;
    uint64_t value;
};

static struct reading read_reading(struct cursor *fields)
{
    struct reading reading = {.time_ns = read_time(fields)};

    reading.pid = (int32_t)cursor_u32(fields);
    reading.tid = (int32_t)cursor_u32(fields);
    reading.row = cursor_u32(fields);
    reading.value = cursor_u64(fields);
    return reading;
}

/* NULL if it is of an unknown kind. */
static struct counter *counter_of(struct timeline *timeline, struct reading reading,
                                  const char *program)
{
    static const struct {
        const char *name, *unit;
        enum counter_kind kind;
    } rows[] = {
#define X(id, name, unit, kind) {name, unit, COUNTER_##kind},
        NOTED_COUNTERS(X)
#undef X
    };

    if (reading.row >= ARRAY_SIZE(rows))
        return NULL;

    process_id process = reading.pid > 0 ? timeline_process(timeline, reading.pid) : 0;
    thread_id thread =
        process && reading.tid > 0 ? timeline_thread(timeline, reading.pid, reading.tid) : 0;
    char name[128];

    snprintf(name, sizeof(name), "%s%s", rows[reading.row].name, program);
    return timeline_owned_counter(timeline, process, thread, name, rows[reading.row].unit,
                                  rows[reading.row].kind);
}

/* A level of the machine is noted rarely, and holds into the excerpt. */
static void read_counter(struct notes *notes, struct cursor *fields)
{
    struct reading reading = read_reading(fields);

    if (fields->failed ||
        (reading.pid && !timeline_wants(notes->timeline, reading.time_ns, reading.time_ns)))
        return;

    struct counter *counter = counter_of(notes->timeline, reading, "");
    if (counter)
        counter_add(counter, reading.time_ns, (double)reading.value);
}

static void read_growth(struct notes *notes, struct cursor *fields)
{
    struct timeline *timeline = notes->timeline;
    struct reading reading = read_reading(fields);
    struct span span = {read_time(fields), reading.time_ns};
    const char *program = cursor_string(fields);

    if (fields->failed || (reading.pid && !timeline_wants(timeline, span.begin_ns, span.end_ns)))
        return;

    struct counter *counter = counter_of(timeline, reading, program);
    if (counter)
        growths_add(&notes->growths, (counter_id)(counter - timeline->counters.items), span,
                    (double)reading.value);
}

static void read_end(struct notes *notes, struct cursor *fields)
{
    (void)fields;
    notes->ended = true;
}

static bool next_note(struct cursor *cursor, uint32_t *type, struct cursor *fields)
{
    struct note_header header;

    cursor_read(cursor, &header, sizeof(header));
    *type = header.type;
    *fields = cursor_split(cursor, header.size);
    return !fields->failed && header.type && header.type <= MAX_TYPE;
}

static bool is_sound(struct cursor cursor)
{
    struct cursor fields;
    uint32_t type = 0;

    for (int i = 0; i < SOUND_RUN && type != NOTE_END; i++) {
        if (!next_note(&cursor, &type, &fields) ||
            (type == NOTE_END) != (!fields.left && !cursor.left))
            return false;
    }
    return true;
}

static bool skip_damage(struct notes *notes, struct cursor *cursor)
{
    struct cursor later = *cursor;

    while (cursor_take(&later, 1) && !is_sound(later))
        continue;
    if (later.failed)
        return false;
    if (!notes->first_damage)
        notes->first_damage = cursor->at;
    notes->skipped_bytes += cursor->left - later.left;
    *cursor = later;
    return true;
}

/* Returns NULL, or what is wrong where `cursor` is left. */
static const char *read_notes(struct notes *notes, struct cursor *cursor)
{
    static void (*const handlers[])(struct notes *, struct cursor *) = {
        [NOTE_FACT] = read_fact,
        [NOTE_CLOCKS] = read_clocks,
        [NOTE_MODULE] = read_module,
        [NOTE_STRING] = read_string,
        [NOTE_LOCATION] = read_location,
        [NOTE_CALLER] = read_caller,
        [NOTE_SLEEP] = read_sleep,
        [NOTE_WAKE] = read_wake,
        [NOTE_WAKES_LOST] = read_wakes_lost,
        [NOTE_END] = read_end,
        [NOTE_OMISSION] = read_omission,
        [NOTE_INNER_ID] = read_inner_id,
        [NOTE_WINE_IDS] = read_wine_ids,
        [NOTE_COUNTER] = read_counter,
        [NOTE_GROWTH] = read_growth,
    };

    while (cursor->left) {
        struct cursor rest = *cursor, fields;
        uint32_t type;
        bool is_note = next_note(&rest, &type, &fields);
        if (is_note && type < ARRAY_SIZE(handlers) && handlers[type])
            handlers[type](notes, &fields);
        if (is_note && !fields.failed)
            *cursor = rest;
        else if (!skip_damage(notes, cursor))
            return rest.failed ? "cut off" : "damaged";
    }
    return notes->ended ? NULL : "cut off";
}

/* Waits for the end of the file, where the names are. */
static void add_sleeps(struct notes *notes)
{
    struct stack_builder builder;

    stack_builder_init(&builder, notes->timeline, notes->names);
    for (size_t i = 1; i < notes->callers.count; i++) {
        struct caller *caller = &notes->callers.items[i];
        stack_id below = notes->callers.items[caller->caller].stack;
        stack_builder_allow(&builder, 1);
        caller->stack = caller->address.module
                            ? stack_builder_push(&builder, below, caller->address)
                            : stack_builder_cut(notes->timeline, below);
    }
    stack_builder_finish(&builder);

    for (thread_id thread = 0; thread < notes->unread.count; thread++)
        settle_unread(notes, thread, INT64_MAX);
    vec_foreach (sample, &notes->unread_stacks) {
        sample->stack = notes->callers.items[sample->stack].stack;
        vec_push(&notes->timeline->profile.unread_samples, *sample);
    }
    vec_foreach (sleep, &notes->sleeps) {
        sleep->stack = notes->callers.items[sleep->stack].stack;
        vec_push(&notes->timeline->schedule.sleep_stacks, *sleep);
    }
}

/* The time before the first start and after the last stop is no part of the capture. */
static void add_omissions(struct notes *notes, const char *path)
{
    struct schedule *schedule = &notes->timeline->schedule;

    vec_foreach (omitted, &notes->omissions) {
        struct schedule_gap span = omitted->span;
        bool is_last = span.end_ns >= notes->end_ns;

        vec_push(&schedule->gaps, span);
        if (is_last)
            notes->end_ns = span.begin_ns;
        if (omitted->reason == NOTED_OMITTED_UNWRITTEN) {
            message("%s: %s events were lost, since the capture could not be written", path,
                    text_count(omitted->count).text);
            timeline_add_loss(notes->timeline, 0, span.begin_ns, span.end_ns, omitted->count,
                              "CPU samples and switches lost: the capture could not be written");
            continue;
        }
        if (omitted->reason == NOTED_OMITTED_SIZE_CAP)
            message("%s: sampling stopped at the cap on the capture's size; --max-size raises it",
                    path);
        if (omitted->reason != NOTED_OMITTED_STOPPED || (!is_last && !omitted->is_first))
            timeline_add_omission(notes->timeline, 0, span.begin_ns, span.end_ns,
                                  omitted->reason == NOTED_OMITTED_STOPPED    ? OMITTED_STOPPED
                                  : omitted->reason == NOTED_OMITTED_NO_HITCH ? OMITTED_NO_HITCH
                                                                              : OMITTED_SIZE_CAP);
    }
    schedule->recorder_end_ns = MAX(schedule->recorder_end_ns, notes->end_ns);
}

/* Older captures hold the whole command line, joined by spaces, without the user having asked. Only
 * its first word is sure to be no argument, though it may be just a part of the program's path. */
static void add_program_of(struct timeline *timeline, const char *command)
{
    char *program = xstrdup(command);

    program[strcspn(program, " \t\n=")] = '\0';
    timeline_add_text_arg(timeline, "program", program);
    free(program);
}

static void add_facts(struct notes *notes)
{
    struct timeline *timeline = notes->timeline;

    if (!notes->start_ns)
        return;

    struct slice slice = {
        .begin_ns = notes->start_ns,
        .track = timeline_track(timeline, 0, 0, TRACK_FLAT, "Recording"),
        .name = strtab_add(&timeline->strings, "qprof record"),
        .category = CATEGORY_INFO,
    };
    timeline_add_slice(timeline, slice);
    vec_foreach (fact, &notes->facts) {
        if (!strcmp(fact->key, MACHINE_FACT_CORE_KINDS))
            timeline->core_kinds = strtab_add(&timeline->strings, fact->value);
        if (!strcmp(fact->key, "command"))
            add_program_of(timeline, fact->value);
        else if (*fact->key)
            timeline_add_text_arg(timeline, fact->key, fact->value);
    }
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct cursor cursor = cursor_over(file->bytes, file->size);
    struct notes notes = {.timeline = timeline, .names = options->names, .size = file->size};
    struct notes_header header;

    if (!cursor_read(&cursor, &header, sizeof(header))) {
        message("%s: cut off inside its header", file->path);
        return false;
    }
    if (header.version != NOTES_VERSION) {
        message("%s: has version %u of the format, which needs a newer qprof", file->path,
                header.version);
        return false;
    }
    vec_push(&notes.modules, NULL);
    vec_push(&notes.strings, 0);
    vec_push(&notes.callers, (struct caller){0});

    const char *problem = read_notes(&notes, &cursor);
    if (notes.first_damage)
        message("%s: damaged at byte %zu; went on at the next sound note", file->path,
                (size_t)(notes.first_damage - (const uint8_t *)file->bytes));
    if (problem && input_file_is_growing(file))
        message("%s: is still being recorded, so source lines are looked for on this machine",
                file->path);
    else if (problem)
        message("%s: %s at byte %zu; names that it lacks are looked for on this machine",
                file->path, problem, file->size - cursor.left);
    add_sleeps(&notes);
    add_omissions(&notes, file->path);
    add_facts(&notes);
    growths_finish(&notes.growths, timeline);

    vec_finish(&notes.modules);
    vec_finish(&notes.strings);
    vec_finish(&notes.callers);
    vec_finish(&notes.sleeps);
    vec_finish(&notes.unread);
    vec_finish(&notes.unread_stacks);
    map_finish(&notes.objects);
    vec_finish(&notes.facts);
    vec_finish(&notes.omissions);
    return true;
}

const struct reader record_notes_reader = {
    .recognises = recognises,
    .read = read_file,
    .gives = INPUT_CONTAINER_IDS | INPUT_SYMBOLS | INPUT_CLOCKS | INPUT_THREADS | INPUT_SCHEDULE |
             INPUT_WINE_IDS,
};
