#include "export/report/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define LONGEST_NAME 72
#define CLEAR_SHARE 0.75
#define STARVED_SHARE 0.25

struct words_ms words_ms(double ms)
{
    struct words_ms amount = {"unknown"};

    if (fabs(ms) >= 999.5)
        snprintf(amount.text, sizeof(amount.text), "%.*f s", fabs(ms) < 9995 ? 2 : 1, ms / 1000);
    else if (!isnan(ms))
        snprintf(amount.text, sizeof(amount.text), "%.*f ms",
                 fabs(ms) < 0.995 ? 2 : fabs(ms) < 19.95, ms);
    return amount;
}

const char *words_printf(struct words *words, const char *format, ...)
{
    struct strtab *strings = &words->texts;
    va_list args;

    va_start(args, format);
    string_id id = strtab_vprintf(strings, format, args);
    va_end(args);
    return strtab_get(strings, id);
}

const char *words_name(struct words *words, const char *name)
{
    size_t length = strlen(name);

    if (length <= LONGEST_NAME)
        return name;

    /* A path's end tells more than its start. Neither cut may split a character. */
    size_t cut = *name == '/' ? length - LONGEST_NAME : LONGEST_NAME;
    for (int i = 0; i < 3 && (name[cut] & 0xc0) == 0x80; i++)
        cut--;
    return *name == '/' ? words_printf(words, "...%s", name + cut)
                        : words_printf(words, "%.*s...", (int)cut, name);
}

const char *words_executor(struct words *words, struct executor executor)
{
    const char *name = words_name(words, report_executor_name(words->report, executor));

    return executor.thread ? words_printf(words, "\"%s\"", name) : name;
}

const char *words_on(struct words *words, struct executor executor)
{
    const char *name = words_executor(words, executor);

    return *name ? words_printf(words, " on %s", name) : "";
}

static const char *pacer_words(struct words *words, const struct verdict *verdict, bool presents)
{
    static const char *const pacers[] = {
        [PACER_SLEEP] = "presenting: a frame limiter sleeps",
        [PACER_SPIN] = "presenting: a frame limiter spins",
        [PACER_SIGNAL] = "presenting: it waits for a signal from outside, such as Reflex's",
    };
    const char *culprit = words_name(words, verdict->culprit ? verdict->culprit : "");
    const char *text = verdict->pacer <= PACER_DISPLAY
                           ? "presenting: it waits for vsync or the window system"
                       : presents                     ? pacers[verdict->pacer]
                       : verdict->pacer == PACER_SPIN ? "its own pace: it spins"
                                                      : "its own pace: it sleeps";

    text = words_printf(words, "bound by %s%s%s", text, *culprit ? " in " : "", culprit);
    return verdict->pacer ? words_printf(words, "%s; a frame has %s to spare", text,
                                         words_ms(verdict->slack_ms).text)
                          : text;
}

static const char *bound_words(struct words *words, const struct verdict *verdict, bool presents)
{
    const char *executor = words_executor(words, verdict->executor);
    const char *culprit = words_name(words, verdict->culprit ? verdict->culprit : "");
    const char *in = *culprit ? " in " : "";
    double cpu = 100 * verdict->cpu_side_share, gpu = 100 * verdict->shares[CAUSE_GPU];

    switch (verdict->bound) {
    case BOUND_CPU:
        return words_printf(words, "bound by the CPU, on thread %s%s", executor,
                            verdict->is_unsampled ? " (running or asleep: it was not sampled)"
                                                  : "");
    case BOUND_GPU:
        return words_printf(words, "bound by the GPU, on %s", executor);
    case BOUND_SERIAL:
        return words_printf(words,
                            "bound by the CPU and the GPU taking turns instead of overlapping "
                            "(CPU %.0f%%, on thread %s; GPU %.0f%%)",
                            cpu, executor, gpu);
    case BOUND_PRESENT:
        return pacer_words(words, verdict, presents);
    case BOUND_WAITING:
        return words_printf(words, "bound by neither the CPU nor the GPU: %s waits%s%s", executor,
                            in, culprit);
    default:
        return "the capture does not show what limits it";
    }
}

const char *words_verdict(struct words *words, const struct process_report *process)
{
    const struct verdict *verdict = &process->verdict;

    if (!process->series.count && !process->gpu.queues.count)
        return "no frames and no GPU work";
    if (process->series.count && verdict->frame_share <= 0)
        return "no ordinary frames to judge";

    const char *text = bound_words(
        words, verdict, process->series.count && process->series.items->rows.items->frame->present);
    if (verdict->bound != BOUND_UNKNOWN && verdict->frame_share <= CLEAR_SHARE)
        text = words_printf(words, "%s, for %.0f%% of the time", text, 100 * verdict->frame_share);
    if (verdict->shares[CAUSE_PREEMPTED] >= STARVED_SHARE)
        text = words_printf(words, "%s; %.0f%% of a frame is waiting for a free CPU", text,
                            100 * verdict->shares[CAUSE_PREEMPTED]);
    return text;
}

const char *words_device(struct words *words, const struct device_names *device)
{
    string_id driver = device->driver_info ? device->driver_info : device->driver;

    return words_printf(words, "%s%s%s%s%s%s%s", report_text(words->report, device->name),
                        driver ? "; " : "", report_text(words->report, driver),
                        device->engine ? "; " : "", report_text(words->report, device->engine),
                        device->engine_release ? " " : "",
                        report_text(words->report, device->engine_release));
}

const char *words_owner(enum owner owner)
{
    static const char *const owners[] = {
        [OWNER_UNKNOWN] = "an unknown owner",
        [OWNER_GAME] = "the game",
        [OWNER_TRANSLATION] = "the translation layer",
        [OWNER_WINE] = "Wine",
        [OWNER_DRIVER] = "the driver",
        [OWNER_OVERLAY] = "an overlay",
        [OWNER_COMPOSITOR] = "the compositor",
        [OWNER_KERNEL] = "the kernel",
        [OWNER_PROCESS] = "other programs",
        [OWNER_HARDWARE] = "the hardware",
        [OWNER_QPROF] = "qprof",
    };

    return owners[owner];
}

const char *words_advice(struct words *words, const struct advice *advice)
{
    if (!advice)
        return NULL;
    return words_printf(
        words, "%s%s%s%s%s", advice->player ? "Player: " : "", advice->player ? advice->player : "",
        advice->player && advice->developer ? " " : "", advice->developer ? "Developer: " : "",
        advice->developer ? advice->developer : "");
}

const char *words_slowdown(struct words *words, const struct slowdown *slowdown)
{
    const struct hitch *blame = &slowdown->blame;
    const char *end = slowdown->last_row == vec_last(&blame->series->all)
                          ? "on"
                          : words_printf(words, "to %" PRIu64, slowdown->last_row->frame->number);

    return words_printf(words, "from frame %" PRIu64 " %s, frames %s %s instead of %s",
                        slowdown->first_row->frame->number, end,
                        slowdown->is_creep ? "crept up to" : "took", words_ms(blame->ms).text,
                        words_ms(blame->usual_ms).text);
}

const char *words_period(struct words *words, const struct group *group)
{
    const char *time = words_printf(words, "%s", words_ms(group->period_ms).text);
    unsigned long long frames = group->period_frames;

    if (frames && group->period_ms > 0)
        return words_printf(words, "every %llu frames (%s)", frames, time);
    if (frames)
        return words_printf(words, "every %llu frames", frames);
    return group->period_ms > 0 ? words_printf(words, "every %s", time) : "";
}

const char *words_ranked_name(struct words *words, const struct ranked *item)
{
    static const char *const nameless[CAUSE_COUNT] = {
        [CAUSE_CPU] = "unsampled code",  [CAUSE_PREEMPTED] = "waiting for a CPU",
        [CAUSE_BLOCKED] = "asleep",      [CAUSE_IO] = "waiting for a file",
        [CAUSE_UNKNOWN] = "unexplained",
    };

    if (!item->name)
        return nameless[item->cause] ? nameless[item->cause] : cause_name(item->cause);

    const char *name = words_name(words, report_text(words->report, item->name));
    if (item->cause == CAUSE_PREEMPTED)
        return words_printf(words, "%s (waiting for a CPU)", name);
    return item->cause == CAUSE_UNKNOWN && item->executor.queue
               ? words_printf(words, "%s (waiting to begin)", name)
               : name;
}

const char *words_ranked(struct words *words, const struct ranked *item)
{
    const char *text = words_printf(words, "%s%s", words_ranked_name(words, item),
                                    words_on(words, item->executor));

    return item->pool_size > 1 ? words_printf(words, "%s and %u like it", text, item->pool_size - 1)
                               : text;
}

const char *words_idle(struct words *words, const struct ranked *item)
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

    if (item->cause == CAUSE_UNKNOWN && item->executor.queue)
        return "a submitted batch to begin";

    const char *detail =
        item->name ? words_ranked(words, item) : words_executor(words, item->executor);
    return *detail ? words_printf(words, "%s (%s)", reasons[item->cause], detail)
                   : reasons[item->cause];
}

const char *words_freeze_length(struct words *words, const struct freeze *freeze)
{
    return words_printf(words, "no %s %s %s%s", freeze->has_no_frames ? "Vulkan call" : "frame",
                        freeze->may_be_longer ? "for at least" : "in its last",
                        words_ms(freeze->ms).text,
                        freeze->ended_unseen ? " (then recording stopped)" : "");
}

const char *words_freeze_cause(struct words *words, const struct freeze *freeze)
{
    const struct ranked *chief = freeze->costs.items.items;
    bool is_asleep = freeze->blame.cause == CAUSE_BLOCKED;

    if (!freeze->costs.items.count)
        return NULL;

    const char *text =
        words_printf(words, "%s%s %s%s", words_ms(chief->ms).text,
                     !chief->name ? ""
                     : is_asleep  ? " blocked in"
                                  : " in",
                     words_ranked(words, chief), freeze->inferred ? " (inferred)" : "");
    if (freeze->lock_holder)
        text =
            words_printf(words, "%s, for a mutex that %s holds", text,
                         words_executor(words, (struct executor){.thread = freeze->lock_holder}));
    else if (freeze->was_spinning)
        text = words_printf(words, "%s, spinning for something that never came", text);
    if (freeze->kept_ms >= freeze->ms)
        return text;
    return words_printf(words, "%s; only the first %s were %s", text,
                        words_ms(freeze->kept_ms).text,
                        words->report->timeline->is_excerpt ? "read" : "kept");
}

const char *words_freeze(struct words *words, const struct freeze *freeze)
{
    const char *text = words_freeze_length(words, freeze);

    return freeze->costs.items.count
               ? words_printf(words, "%s: %s", text, words_freeze_cause(words, freeze))
               : text;
}

const char *words_series(struct words *words, const struct series *series)
{
    return report_text(words->report, words->report->timeline->tracks.items[series->track].name);
}
