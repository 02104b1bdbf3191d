#include "export/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

#define LONGEST_NAME 72
/* A cause with less of the extra time goes unmentioned. */
#define LEAST_SHARE 0.15
#define CLEAR_SHARE 0.75
#define STARVED_SHARE 0.25

struct words_ms words_ms(double ms)
{
    struct words_ms words = {"unknown"};

    if (fabs(ms) >= 999.5)
        snprintf(words.text, sizeof(words.text), "%.*f s", fabs(ms) < 9995 ? 2 : 1, ms / 1000);
    else if (!isnan(ms))
        snprintf(words.text, sizeof(words.text), "%.*f ms", fabs(ms) < 0.995 ? 2 : fabs(ms) < 19.95,
                 ms);
    return words;
}

const char *words_printf(const struct report *report, const char *format, ...)
{
    struct strtab *strings = &report->walker.lookup.timeline->strings;
    va_list args;

    va_start(args, format);
    string_id id = strtab_vprintf(strings, format, args);
    va_end(args);
    return strtab_get(strings, id);
}

const char *words_name(const struct report *report, const char *name)
{
    size_t length = strlen(name);

    if (length <= LONGEST_NAME)
        return name;

    /* A path's end tells more than its start. Neither cut may split a character. */
    size_t cut = *name == '/' ? length - LONGEST_NAME : LONGEST_NAME;
    for (int i = 0; i < 3 && (name[cut] & 0xc0) == 0x80; i++)
        cut--;
    return *name == '/' ? words_printf(report, "...%s", name + cut)
                        : words_printf(report, "%.*s...", (int)cut, name);
}

const char *words_place(const struct report *report, struct place place)
{
    const char *name = words_name(report, walker_place_name(&report->walker, place));

    return place.thread ? words_printf(report, "\"%s\"", name) : name;
}

/* A thread that was given no name has that of its maker. */
static const char *other_thread_words(const struct report *report, const struct hitch *hitch,
                                      thread_id thread)
{
    const char *name = words_place(report, (struct place){.thread = thread});

    if (strcmp(name, words_place(report, hitch->place)) != 0)
        return name;
    return words_printf(report, "another %s (tid %d)", name,
                        (int)report->walker.lookup.timeline->threads.items[thread].tid);
}

static const char *bound_words(const struct report *report, const struct verdict *verdict,
                               bool presents)
{
    const char *place = words_place(report, verdict->place);
    const char *culprit = words_name(report, verdict->culprit ? verdict->culprit : "");
    const char *in = *culprit ? " in " : "";
    double cpu = 100 * verdict->cpu_side_share, gpu = 100 * verdict->shares[CAUSE_GPU];

    switch (verdict->bound) {
    case BOUND_CPU:
        return words_printf(report, "bound by the CPU, on thread %s%s", place,
                            verdict->is_unsampled ? " (running or asleep: it was not sampled)"
                                                  : "");
    case BOUND_GPU:
        return words_printf(report, "bound by the GPU, on %s", place);
    case BOUND_SERIAL:
        return words_printf(report,
                            "bound by the CPU and the GPU taking turns instead of overlapping "
                            "(CPU %.0f%%, on thread %s; GPU %.0f%%)",
                            cpu, place, gpu);
    case BOUND_PRESENT:
        return words_printf(report, "bound by %s%s%s",
                            !verdict->is_limiter
                                ? "presenting: it waits for vsync or the window system"
                            : presents ? "presenting: a frame limiter sleeps"
                                       : "its own pace: it sleeps",
                            in, culprit);
    case BOUND_WAITING:
        return words_printf(report, "bound by neither the CPU nor the GPU: %s waits%s%s", place, in,
                            culprit);
    default:
        return "the capture does not show what limits it";
    }
}

const char *words_verdict(const struct report *report, const struct process_report *process)
{
    const struct verdict *verdict = &process->verdict;

    if (!process->series.count && !process->gpu.queues.count)
        return "no frames and no GPU work";
    if (process->series.count && verdict->frame_share <= 0)
        return "no ordinary frames to judge";

    const char *text =
        bound_words(report, verdict,
                    process->series.count && process->series.items->rows.items->frame->present);
    if (verdict->bound != BOUND_UNKNOWN && verdict->frame_share <= CLEAR_SHARE)
        text = words_printf(report, "%s, for %.0f%% of the time", text, 100 * verdict->frame_share);
    if (verdict->shares[CAUSE_PREEMPTED] >= STARVED_SHARE)
        text = words_printf(report, "%s; %.0f%% of a frame is waiting for a free CPU", text,
                            100 * verdict->shares[CAUSE_PREEMPTED]);
    return text;
}

const char *words_device(const struct report *report, const struct device_names *device)
{
    string_id driver = device->driver_info ? device->driver_info : device->driver;

    return words_printf(report, "%s%s%s%s%s%s%s", report_text(report, device->name),
                        driver ? "; " : "", report_text(report, driver), device->engine ? "; " : "",
                        report_text(report, device->engine), device->engine_release ? " " : "",
                        report_text(report, device->engine_release));
}

static const char *blame_words(const struct report *report, const struct hitch *hitch)
{
    const char *culprit = words_name(report, hitch->culprit);
    const char *place = words_place(report, hitch->place);
    const char *on = *place ? words_printf(report, " on %s", place) : "";
    bool is_named = strcmp(hitch->culprit, "unknown") != 0;

    switch (hitch->cause) {
    case CAUSE_COMPILE:
        return hitch->compiles > 1 ? words_printf(report, "compiling %s and %u more%s", culprit,
                                                  hitch->compiles - 1, on)
                                   : words_printf(report, "compiling %s%s", culprit, on);
    case CAUSE_PREEMPTED:
        return words_printf(report, "waiting for a CPU%s", on);
    case CAUSE_IO:
        return words_printf(report, "waiting for %s%s", is_named ? culprit : "a file", on);
    case CAUSE_SYNC:
        return words_printf(report, "in %s%s, for a signal from outside the capture", culprit, on);
    case CAUSE_BLOCKED:
        if (!strcmp(hitch->culprit, STOPPED_NAME))
            return "with the process stopped, by a signal such as SIGSTOP or by a debugger";
        return words_printf(report, "asleep%s%s%s", is_named ? " in " : "", is_named ? culprit : "",
                            on);
    default:
        return is_named ? words_printf(report, "in %s%s", culprit, on)
                        : words_printf(report, "unexplained%s", on);
    }
}

static const char *add_shares(const struct report *report, const char *text,
                              const struct hitch *hitch)
{
    const char *shares = "";

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != hitch->cause && hitch->shares[cause] >= LEAST_SHARE)
            shares = words_printf(report, "%s, %s %.0f%%", shares, cause_name(cause),
                                  100 * hitch->shares[cause]);
    }
    return *shares ? words_printf(report, "%s; %s %.0f%%%s", text, cause_name(hitch->cause),
                                  100 * hitch->shares[hitch->cause], shares)
                   : text;
}

const char *words_hitch(const struct report *report, const struct hitch *hitch)
{
    static const char *const measures[] = {
        [MEASURE_FRAME] = "",
        [MEASURE_DISPLAY] = "late on the display: ",
        [MEASURE_LATENCY] = "late from submit to display: ",
    };
    double ms = hitch->culprit_ms > 0 ? hitch->culprit_ms : hitch_extra_ms(hitch);
    const char *text = words_printf(report, "%s%s %s", measures[hitch->measure], words_ms(ms).text,
                                    blame_words(report, hitch));

    if (hitch->task)
        text = words_printf(report, "%s, in task \"%s\"", text, words_name(report, hitch->task));
    if (hitch->jit)
        text = words_printf(report, "%s; the runtime's compiler was %smaking %s", text,
                            hitch->jit_inferred ? "probably " : "",
                            *hitch->jit ? words_name(report, hitch->jit) : "code");
    if (hitch->rival)
        text = words_printf(report, "%s while %s ran", text,
                            other_thread_words(report, hitch, hitch->rival));
    if (hitch->waiter)
        text = words_printf(report, "%s; %s waited for it", text,
                            other_thread_words(report, hitch, hitch->waiter));
    text = add_shares(report, text, hitch);
    if (hitch->heap)
        text = words_printf(report, "%s; heap %u was %s its memory budget (%.0f%%)", text,
                            hitch->heap->heap,
                            hitch->heap->usage > hitch->heap->budget ? "over" : "near",
                            100.0 * (double)hitch->heap->usage / (double)hitch->heap->budget);
    if (hitch->note)
        text = words_printf(report, "%s; %s", text, hitch->note);
    return hitch->inferred ? words_printf(report, "%s (inferred)", text) : text;
}

const char *words_period(const struct report *report, const struct group *group)
{
    const char *time = words_printf(report, "%s", words_ms(group->period_ms).text);
    unsigned long long frames = group->period_frames;

    if (frames && group->period_ms > 0)
        return words_printf(report, "every %llu frames (%s)", frames, time);
    if (frames)
        return words_printf(report, "every %llu frames", frames);
    return group->period_ms > 0 ? words_printf(report, "every %s", time) : "";
}

const char *words_ranked(const struct report *report, const struct ranked *item)
{
    static const char *const nameless[CAUSE_COUNT] = {
        [CAUSE_CPU] = "unsampled code",  [CAUSE_PREEMPTED] = "waiting for a CPU",
        [CAUSE_BLOCKED] = "asleep",      [CAUSE_IO] = "waiting for a file",
        [CAUSE_UNKNOWN] = "unexplained",
    };
    const char *name = item->name              ? words_name(report, report_text(report, item->name))
                       : nameless[item->cause] ? nameless[item->cause]
                                               : cause_name(item->cause);
    const char *place = words_place(report, item->place);

    return *place ? words_printf(report, "%s on %s", name, place) : name;
}

const char *words_idle(const struct report *report, const struct ranked *item)
{
    static const char *const reasons[CAUSE_COUNT] = {
        [CAUSE_CPU] = "the CPU",
        [CAUSE_GPU] = "other GPU work",
        [CAUSE_COMPILE] = "a compile",
        [CAUSE_PRESENT] = "presenting",
        [CAUSE_IO] = "a file",
        [CAUSE_PREEMPTED] = "a preempted thread",
        [CAUSE_SYNC] = "an outside signal",
        [CAUSE_BLOCKED] = "a sleeping thread",
        [CAUSE_UNKNOWN] = "an unsampled thread",
    };

    if (item->cause == CAUSE_UNKNOWN && item->place.queue)
        return "a submitted batch to begin";
    return words_printf(report, "%s (%s)", reasons[item->cause],
                        item->name ? words_ranked(report, item) : words_place(report, item->place));
}

const char *words_freeze(const struct report *report, const struct freeze *freeze)
{
    const struct ranked *chief = freeze->costs.items.items;
    const char *text = words_printf(
        report, "no frame %s %s%s", freeze->may_be_longer ? "for at least" : "in its last",
        words_ms(freeze->ms).text, freeze->ended_unseen ? " (then recording stopped)" : "");

    if (!freeze->costs.items.count)
        return text;
    if (freeze->kept_ms < freeze->ms)
        text = words_printf(report, "%s, of which the first %s were %s", text,
                            words_ms(freeze->kept_ms).text,
                            report->walker.lookup.timeline->is_excerpt ? "read" : "kept");
    return words_printf(report, "%s: %s, %s%s %s%s", text, cause_name(chief->cause),
                        words_ms(chief->ms).text, chief->name ? " in" : "",
                        words_ranked(report, chief), freeze->inferred ? " (inferred)" : "");
}
