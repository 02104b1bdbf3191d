#include "import/wine/log.h"

#include "formats/wine_channels.h"
#include "import/io/text_stream.h"
#include "import/wine/scan.h"
#include "import/wine/tracker.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/time.h"

/* How much of a game's own output may come before the first of Wine's lines. */
#define RECOGNISED_WITHIN (4 << 20)
#define MAX_VERSION_LENGTH 100

static const struct {
    const char *key, *marker;
} versions[] = {
    {"proton", "Proton: "},
    {"dxvk", "info:  DXVK: "},
    {"vkd3d_proton", "vkd3d-proton - applicationVersion: "},
    {"vkd3d_proton_build", "vkd3d-proton - build: "},
};

struct log {
    struct timeline *timeline;
    struct wine_tracker *tracker;
    int64_t now_ns, wrapped_ns;
    VEC(uint8_t) held; /* a line whose time leaps, until the next shows whether to believe it */
    int64_t held_ns;
    uint64_t timed, untimed, other, damaged;
    bool has_new_sync; /* the sync channel is that of Wine 10.16 or later */
    char versions[ARRAY_SIZE(versions)][MAX_VERSION_LENGTH + 1];
};

static bool recognises(const struct input_file *file)
{
    struct text_stream *stream = text_stream_create(file);
    struct cursor text;
    struct wine_line line;
    bool found = false;

    for (size_t seen = 0; !found && seen < RECOGNISED_WITHIN && text_stream_next(stream, &text);) {
        seen += text.left + 1;
        found = wine_line_find(text, 0, &line) || accept_text(&text, "SteamGameId: ") ||
                accept_text(&text, "Proton: ");
    }
    text_stream_destroy(stream);
    return found;
}

static void read_version(struct log *log, struct cursor text)
{
    for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
        size_t size = strlen(versions[i].marker);
        const uint8_t *at =
            *log->versions[i] ? NULL : memmem(text.at, text.left, versions[i].marker, size);
        if (!at || (!i && at != text.at))
            continue;

        size_t length = text.left - size - (size_t)(at - text.at);
        length -= length && at[size + length - 1] == '.';
        memcpy(log->versions[i], at + size, MIN(length, MAX_VERSION_LENGTH));
    }
}

/* wineserver's own lines, from +server, have no time. */
static void read_server_line(struct log *log, struct cursor text)
{
    uint32_t tid = (uint32_t)scan_digits(&text, 16, 8), unix_pid = 0;

    if (!accept_text(&text, ": init_thread( "))
        scan_text(&text, ": init_first_thread( ");
    if (accept_text(&text, "unix_pid=")) {
        unix_pid = scan_decimal(&text);
        scan_text(&text, ", ");
    }
    scan_text(&text, "unix_tid=");
    uint32_t unix_tid = scan_decimal(&text);
    if (!text.failed && MAX(unix_pid, unix_tid) < WINE_STAND_IN_BASE)
        wine_tracker_announce(log->tracker, tid, (int32_t)unix_pid, (int32_t)unix_tid);
}

struct cursor wine_log_used_part(struct cursor text)
{
    struct cursor rest = text;

    if (accept_text(&rest, "SteamGameId: "))
        return text;
    for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
        size_t size = strlen(versions[i].marker);
        const uint8_t *at = memmem(text.at, text.left, versions[i].marker, size);
        if (at && (i || at == text.at))
            return cursor_over(at,
                               MIN(text.left - (size_t)(at - text.at), size + MAX_VERSION_LENGTH));
    }
    scan_digits(&rest, 16, 8);
    bool is_server_line =
        accept_text(&rest, ": init_thread( ") || accept_text(&rest, ": init_first_thread( ");
    return is_server_line ? text : (struct cursor){0};
}

static void take_event(struct log *log, const struct wine_line *line,
                       const struct wine_event *event)
{
    log->now_ns = line->time_ns;
    log->has_new_sync |=
        event->kind == WINE_WAIT && !event->inner && event->wait.count && !event->wait.packets;
    if (event->kind != WINE_IGNORED)
        wine_tracker_add(log->tracker, line, event);
}

/* A quiet log leaps forwards and stays there. So does one with another run appended, which may also
 * leap back. After a time with a digit too few or too many, the next is where it was. */
static void settle_held(struct log *log, int64_t next_ns)
{
    struct wine_line line;
    struct wine_event event;

    if (llabs(next_ns - log->held_ns) >= llabs(next_ns - log->now_ns)) {
        log->damaged++;
    } else if (wine_line_find(cursor_over(log->held.items, log->held.count), 0, &line)) {
        if (log->held_ns < log->now_ns)
            wine_tracker_end_run(log->tracker, log->now_ns);
        line.time_ns = log->held_ns;
        wine_event_parse(&line, &event);
        take_event(log, &line, &event);
    }
    log->held.count = 0;
}

static void unwrap(struct log *log, struct wine_line *line)
{
    if (!line->coarse)
        return;
    line->time_ns += log->wrapped_ns;
    if (log->now_ns < MAX_TIME_NS / 2 &&
        !wine_time_leaps(log->now_ns, line->time_ns + WINE_TICK_PERIOD_NS)) {
        log->wrapped_ns += WINE_TICK_PERIOD_NS;
        line->time_ns += WINE_TICK_PERIOD_NS;
    }
}

static void take_line(struct log *log, struct cursor text, struct wine_line *line,
                      const struct wine_event *event)
{
    unwrap(log, line);
    if (log->held.count)
        settle_held(log, line->time_ns);
    if (!log->timed++ || !wine_time_leaps(log->now_ns, line->time_ns)) {
        take_event(log, line, event);
        return;
    }
    vec_append(&log->held, text.at, text.left);
    log->held_ns = line->time_ns;
}

static void read_line(struct log *log, struct cursor text)
{
    struct wine_line line, next;
    struct wine_event event;

    if (!wine_line_find(text, log->now_ns, &line)) {
        log->other += text.left > 0;
        read_version(log, text);
        read_server_line(log, text);
        return;
    }
    if (!line.timed) {
        log->untimed++;
        return;
    }

    /* A line that lost its end has the next one run on. */
    for (wine_event_parse(&line, &event); event.kind <= WINE_DAMAGED;
         wine_event_parse(&line, &event)) {
        struct cursor rest =
            cursor_over(line.function.at, (size_t)(text.at + text.left - line.function.at));
        if (!wine_line_find_timed(rest, log->now_ns, &next))
            break;
        log->damaged++;
        line = next;
        text = rest;
    }
    if (event.kind == WINE_DAMAGED)
        log->damaged++;
    else
        take_line(log, text, &line, &event);
}

static void add_summary(const struct log *log, const char *path, const struct wine_totals *totals)
{
    struct timeline *timeline = log->timeline;

    timeline_add_slice(timeline,
                       (struct slice){
                           .begin_ns = totals->begin_ns,
                           .track = timeline_track(timeline, 0, 0, TRACK_FLAT, "Recording"),
                           .name = strtab_add(&timeline->strings, "Wine log"),
                           .category = CATEGORY_INFO,
                       });
    timeline_add_text_arg(timeline, "file", basename(path));
    timeline_add_text_arg(timeline, "clock", wine_clock_name(&totals->clock));
    timeline_add_arg(timeline, "lines", ARG_UINT, log->timed);
    timeline_add_arg(timeline, "other_lines", ARG_UINT, log->other + log->untimed);
    timeline_add_arg(timeline, "damaged_lines", ARG_UINT, log->damaged);
    timeline_add_arg(timeline, "helper_lines", ARG_UINT, totals->helper_events);
    for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
        timeline_add_text_arg(timeline, versions[i].key, log->versions[i]);
}

static void report(const struct log *log, const char *path, const struct wine_totals *totals)
{
    static const char advice[] =
        "run the game with WINEDEBUG=" WINE_CHANNELS ", or under `qprof record --wine-log`";

    if (!log->timed)
        message("%s: a Wine log without times; %s", path, advice);
    else if (!totals->slices)
        message("%s: a Wine log without waits, signals or reads; %s", path, advice);
    else if (log->other + log->untimed + log->damaged)
        message("%s: read %s of Wine's lines; skipped %s of other output and %s damaged", path,
                text_count(log->timed).text, text_count(log->other + log->untimed).text,
                text_count(log->damaged).text);
    wine_clock_report(&totals->clock, path);
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct wine_tracker *tracker = wine_tracker_create(timeline);
    struct log log = {.timeline = timeline, .tracker = tracker};
    struct text_stream *stream = text_stream_create(file);
    struct cursor text;

    (void)options;
    while (text_stream_next(stream, &text))
        read_line(&log, text);
    text_stream_destroy(stream);
    if (log.held.count)
        settle_held(&log, MAX(log.held_ns, log.now_ns));
    wine_tracker_end_run(tracker, log.now_ns);

    struct wine_totals totals =
        wine_tracker_align(tracker, log.has_new_sync ? HOST_BOOTTIME : HOST_MONOTONIC_RAW);
    report(&log, file->path, &totals);
    if (totals.slices)
        add_summary(&log, file->path, &totals);
    wine_tracker_destroy(tracker);
    vec_finish(&log.held);
    return totals.slices;
}

const struct reader wine_log_reader = {
    .recognises = recognises,
    .read = read_file,
    .needs = INPUT_CLOCKS | INPUT_CALLS | INPUT_THREADS | INPUT_SCHEDULE,
    .gives = INPUT_WINE_IDS,
    .is_text = true,
};
