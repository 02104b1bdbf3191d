#include "import/wine/queue_profile.h"

#include "import/wine/scan.h"
#include "import/wine/threads.h"
#include "import/wine/vkd3d_clock.h"
#include "import/wine/vkd3d_threads.h"
#include "import/wine/vkd3d_work.h"
#include "timeline/wine_threads.h"
#include "util/alloc.h"
#include "util/message.h"

#define RECOGNISED_WITHIN 8192

enum row_kind {
    ROW_OTHER,
    ROW_ASKED,    /* when the game handed work to a queue */
    ROW_GPU,      /* when a thread saw that the GPU had done it */
    ROW_PRESENTS, /* when each present returned */
};

struct row {
    enum row_kind kind;
    string_id name;
    uint32_t thread;  /* an index into `threads`, plus one; 0 for a row of the whole device */
    bool runs_thread; /* that thread is running when an event begins */
    track_id track;
};

/* Until they are aligned, each slice's `track` is an index into `rows`. */
struct queue_profile {
    struct timeline *timeline;
    slice_id first_slice;
    VEC(struct row) rows;
    VEC(struct wine_thread) threads;
    vkd3d_note_list notes;
    struct map row_numbers, thread_numbers, asked;
    bool absolute, native;
};

static bool recognises(const struct input_file *file)
{
    struct vkd3d_events *events = vkd3d_events_create(file);
    struct vkd3d_event event;
    bool found = vkd3d_events_next(events, RECOGNISED_WITHIN, &event);

    vkd3d_events_destroy(events);
    return found;
}

static uint32_t find_thread(struct queue_profile *profile, const char *title)
{
    struct cursor text = cursor_over(title, strlen(title));

    scan_text(&text, "0x");
    uint32_t tid = (uint32_t)scan_digits(&text, 16, 8);
    scan_end(&text);
    if (text.failed || !tid)
        return 0;
    if (!map_get(&profile->thread_numbers, tid, 0)) {
        vec_push(&profile->threads, (struct wine_thread){.tid = tid});
        map_put(&profile->thread_numbers, tid, 0, (uint32_t)profile->threads.count);
    }
    return map_get(&profile->thread_numbers, tid, 0);
}

/* A queue's rows have its submitting thread as their `pid`. Others have a thread as their `tid`. */
static struct row describe_row(struct queue_profile *profile, const struct vkd3d_event *event)
{
    struct strtab *strings = &profile->timeline->strings;
    struct row row = {.thread = find_thread(profile, event->pid)};

    if (row.thread && !strncmp(event->tid, "family ", strlen("family "))) {
        row.kind = ROW_GPU;
        row.name = strtab_printf(strings, "vkd3d GPU by fences, %s", event->tid);
        profile->native |= strstr(event->tid, ", tid ") && !strstr(event->tid, ", tid 0x");
    } else if (row.thread) {
        row.kind = strcmp(event->tid, "cpu") ? ROW_OTHER : ROW_ASKED;
        row.name = strtab_printf(strings, "vkd3d %s", event->tid);
        row.runs_thread = !strcmp(event->tid, "regions");
    } else if ((row.thread = find_thread(profile, event->tid))) {
        row.kind = strcmp(event->pid, "vkQueuePresentKHR") ? ROW_OTHER : ROW_PRESENTS;
        row.name = strtab_printf(strings, "vkd3d %s", event->pid);
        row.runs_thread = true;
    } else {
        row.name = strtab_printf(strings, "vkd3d %s %s", event->pid, event->tid);
    }
    return row;
}

static uint32_t find_row(struct queue_profile *profile, const struct vkd3d_event *event)
{
    string_id pid = strtab_add(&profile->timeline->strings, event->pid);
    string_id tid = strtab_add(&profile->timeline->strings, event->tid);
    uint32_t number = map_get(&profile->row_numbers, pid, tid);

    if (number && profile->rows.items)
        return number - 1;

    struct row row = describe_row(profile, event);
    vec_push(&profile->rows, row);
    map_put(&profile->row_numbers, pid, tid, (uint32_t)profile->rows.count);
    return (uint32_t)profile->rows.count - 1;
}

/* A call is written as "PRESENT (id = 7)". Its time only adds up under one name. */
static void move_id_to_arg(struct timeline *timeline, struct slice *call, const char *name)
{
    const char *id = strstr(name, " (id = ");

    if (id) {
        call->name = strtab_add_sized(&timeline->strings, name, (size_t)(id - name));
        timeline_add_arg(timeline, "id", ARG_UINT, strtoull(id + strlen(" (id = "), NULL, 10));
    }
}

static void add_event(struct queue_profile *profile, const struct vkd3d_event *event)
{
    if (!event->begin_ns && !strcmp(event->name, "dummy")) {
        profile->absolute = true;
        return;
    }

    struct slice slice = {
        .begin_ns = event->begin_ns,
        .end_ns = event->end_ns,
        .track = find_row(profile, event),
        .name = strtab_add(&profile->timeline->strings, event->name),
        .category = CATEGORY_VKD3D,
    };
    const struct row *row = &profile->rows.items[slice.track];
    slice.flags = row->kind == ROW_GPU ? SLICE_INFERRED : 0;

    slice_id id = timeline_add_slice(profile->timeline, slice);
    vkd3d_notes_add(&profile->notes, event, id);

    const struct vkd3d_note *note = profile->notes.count ? vec_last(&profile->notes) : NULL;
    if (note && note->slice == id &&
        (note->kind == VKD3D_PRESENT || note->kind == VKD3D_LATENCY_SLEEP))
        move_id_to_arg(profile->timeline, &profile->timeline->slices.items[id], event->name);
    if (row->kind == ROW_ASKED)
        map_put(&profile->asked, slice.name, row->thread, id);
    if (row->kind == ROW_GPU)
        timeline_add_edge(profile->timeline,
                          (struct edge){.from = map_get(&profile->asked, slice.name, row->thread),
                                        .to = id,
                                        .kind = EDGE_SUBMIT});
}

static struct wine_clock find_clock(struct queue_profile *profile, const char *path)
{
    struct timeline *timeline = profile->timeline;
    struct wine_clock clock = {.host = HOST_MONOTONIC};
    wine_sightings sightings = {0};

    for (slice_id id = profile->first_slice;
         id < timeline->slices.count && sightings.count < WINE_MAX_SIGHTINGS; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        const struct row *row = &profile->rows.items[slice->track];
        if (profile->absolute ? row->runs_thread : row->kind == ROW_PRESENTS)
            vec_push(&sightings,
                     (struct wine_sighting){slice->begin_ns, 0,
                                            profile->threads.items[row->thread - 1].tid});
    }
    if (profile->absolute && !sightings.count)
        vec_push(&sightings, (struct wine_sighting){
                                 timeline->slices.items[profile->first_slice].begin_ns, 0, 0});

    if (profile->absolute) {
        clock = wine_clock_find(timeline, &sightings, false, HOST_MONOTONIC_RAW);
        wine_clock_report(&clock, path);
    } else if (profile->first_slice > 1 || timeline->profile.samples.count) {
        clock.guessed = true;
        message("%s: its times count from an unknown start, %s; VKD3D_QUEUE_PROFILE_ABSOLUTE=1 "
                "makes them exact",
                path,
                vkd3d_clock_find(timeline, &sightings, &clock.offset_ns)
                    ? "which is inferred from its presents"
                    : "so they do not line up with the other inputs");
    }
    vec_finish(&sightings);
    return clock;
}

/* Returns whether the thread that presents, if any does, is one that the other inputs have. */
static bool bind_by_timing(struct queue_profile *profile, const struct wine_clock *clock)
{
    struct timeline *timeline = profile->timeline;
    wine_sightings *sightings = xcalloc(profile->threads.count, sizeof(*sightings));
    bool has_presenter = true;
    uint32_t presenter = 0;

    vec_foreach (note, &profile->notes) {
        const struct slice *slice = &timeline->slices.items[note->slice];
        const struct row *row = &profile->rows.items[slice->track];
        if (!row->thread || !row->runs_thread)
            continue;

        presenter = note->kind == VKD3D_PRESENT ? row->thread : presenter;
        if (sightings[row->thread - 1].count < WINE_MAX_SIGHTINGS)
            vec_push(&sightings[row->thread - 1],
                     (struct wine_sighting){wine_clock_convert(timeline, clock, slice->begin_ns), 0,
                                            profile->threads.items[row->thread - 1].tid});
    }
    for (size_t i = 0; i < profile->threads.count; i++) {
        if (!wine_ids_find(timeline, 0, profile->threads.items[i].tid, 0) &&
            !vkd3d_thread_bind(timeline, &sightings[i]) && i + 1 == presenter)
            has_presenter = false;
        vec_finish(&sightings[i]);
    }
    free(sightings);
    return has_presenter;
}

/* The profile names no process: it is that of its threads, or else the one that last presented. */
static process_id find_process(struct queue_profile *profile, int64_t time_ns)
{
    struct timeline *timeline = profile->timeline;
    thread_id thread = 0;

    vec_foreach (own, &profile->threads)
        thread = thread ? thread : wine_ids_find(timeline, 0, own->tid, time_ns);
    if (!thread && timeline->graphics.frames.count)
        thread = vec_last(&timeline->graphics.frames)->thread;
    if (!thread && profile->threads.count)
        thread = wine_thread_resolve(timeline, profile->threads.items, time_ns, 0);
    return timeline->threads.items[thread].process;
}

static track_id add_track(struct queue_profile *profile, const struct row *row, process_id process,
                          int64_t time_ns)
{
    struct timeline *timeline = profile->timeline;
    track_id parent = 0;

    if (row->thread) {
        thread_id thread = wine_thread_resolve(timeline, &profile->threads.items[row->thread - 1],
                                               time_ns, process);
        parent = timeline_thread_track(timeline, thread);
        process = timeline->threads.items[thread].process;
    }
    return timeline_track(timeline, process, parent, TRACK_NESTED,
                          strtab_get(&timeline->strings, row->name));
}

static void align(struct queue_profile *profile, const char *path)
{
    struct timeline *timeline = profile->timeline;

    vec_foreach (thread, &profile->threads)
        thread->unix_tid = profile->native ? (int32_t)(thread->tid % WINE_STAND_IN_BASE) : 0;
    wine_threads_bind(timeline, profile->threads.items, profile->threads.count);

    struct wine_clock clock = find_clock(profile, path);
    process_id process = 0;

    profile_sort(&timeline->profile);
    if (profile->absolute && !clock.misses && timeline->profile.samples.count &&
        !bind_by_timing(profile, &clock))
        message("%s: the samples do not show which thread it is that presents; `qprof record "
                "--queue-profile` does, and so may perf record --switch-events",
                path);
    for (slice_id id = profile->first_slice; id < timeline->slices.count; id++) {
        struct slice *slice = &timeline->slices.items[id];
        struct row *row = &profile->rows.items[slice->track];

        slice->begin_ns = wine_clock_convert(timeline, &clock, slice->begin_ns);
        slice->end_ns = MAX(wine_clock_convert(timeline, &clock, slice->end_ns), slice->begin_ns);
        slice->flags |= clock.guessed ? SLICE_INFERRED : 0;
        if (id == profile->first_slice)
            process = find_process(profile, slice->begin_ns);
        if (!row->track)
            row->track = add_track(profile, row, process, slice->begin_ns);
        slice->track = row->track;
    }
    vkd3d_notes_join(&profile->notes, timeline);
    vkd3d_work_add(timeline, &profile->notes, process);
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct queue_profile profile = {.timeline = timeline,
                                    .first_slice = (slice_id)timeline->slices.count};
    struct vkd3d_events *events = vkd3d_events_create(file);
    struct vkd3d_event event;

    (void)options;
    while (vkd3d_events_next(events, UINT64_MAX, &event))
        add_event(&profile, &event);
    vkd3d_events_report(events);
    vkd3d_events_destroy(events);

    bool useful = timeline->slices.count > profile.first_slice;
    if (useful)
        align(&profile, file->path);
    else
        message("%s: a queue profile without events", file->path);
    vec_finish(&profile.notes);
    vec_finish(&profile.rows);
    vec_finish(&profile.threads);
    map_finish(&profile.row_numbers);
    map_finish(&profile.thread_numbers);
    map_finish(&profile.asked);
    return useful;
}

const struct reader queue_profile_reader = {
    .recognises = recognises,
    .read = read_file,
    .needs = INPUT_CLOCKS | INPUT_CALLS | INPUT_THREADS | INPUT_SCHEDULE | INPUT_WINE_IDS,
    .gives = INPUT_FRAMES,
    .is_text = true,
};
