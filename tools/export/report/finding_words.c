#include "export/report/finding_words.h"

#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

#define LISTED_OWNERS 3
#define LEAST_OWNER_SHARE 0.1
#define LEAST_CALLEE_SHARE 0.1

const char *words_title(struct words *words, const struct process_report *process)
{
    if (!process)
        return "No frames, GPU work or samples to explain";

    const struct process *about = report_process(words->report, process);
    return words_printf(words, "%s (pid %d): %s",
                        about->name ? report_text(words->report, about->name) : "process",
                        (int)about->pid, words_verdict(words, process));
}

const char *words_counts(struct words *words, const struct process_report *process)
{
    const struct series *series = process->series.items;
    const struct distribution *times = &series->measures[MEASURE_FRAME];
    size_t count = series->rows.count;
    size_t hitches = process->hitches.count, slowdowns = process->slowdowns.count;
    double extra_ms = 0;

    if (!times->count)
        return series->rows.count == 1 ? "1 frame" : "no two frames in a row";
    vec_foreach (group, &process->groups)
        extra_ms += group->extra_ms;

    const char *text =
        words_printf(words, "%s frame%s", text_count(count).text, count == 1 ? "" : "s");
    if (series->loading_count)
        text = words_printf(words, "%s: %s of loading, and %s of play", text,
                            text_count(series->loading_count).text,
                            text_count(count - series->loading_count).text);
    text = words_printf(words, "%s in %s, %.*f fps", text,
                        words_ms(times->mean * (double)times->count).text, times->mean > 100,
                        1000 / times->mean);
    text = hitches ? words_printf(words, "%s; %s hitch%s cost %s", text, text_count(hitches).text,
                                  hitches == 1 ? "" : "es", words_ms(extra_ms).text)
                   : words_printf(words, "%s; no hitches", text);
    return slowdowns ? words_printf(words, "%s; %s slowdown%s", text, text_count(slowdowns).text,
                                    slowdowns == 1 ? "" : "s")
                     : text;
}

const char *words_caveat(struct words *words, const struct caveat *caveat)
{
    return words_printf(words, "%s: %s", caveat->what, caveat->remedy);
}

const char *words_empty_reason(struct words *words)
{
    const struct report *report = words->report;

    if (report->processes.count && report->processes.items->series.count)
        return NULL;
    vec_foreach (caveat, &report->caveats) {
        if (!strcmp(caveat->id, "vulkan") || !strcmp(caveat->id, "frames"))
            return words_caveat(words, caveat);
    }
    return NULL;
}

static const char *hitches_title(struct words *words, const struct finding *finding)
{
    static const char *const measures[] = {
        [MEASURE_FRAME] = "",
        [MEASURE_DISPLAY] = " on the display",
        [MEASURE_LATENCY] = " from submit to display",
    };
    const struct hitch *worst = &finding->blame;
    const char *period = words_period(words, finding->group);
    bool froze = hitch_is_freeze(worst);

    if (finding->count == 1)
        return words_printf(words, "A %s of %s%s at frame %" PRIu64 " (usual %s)",
                            froze ? "freeze" : "hitch", words_ms(worst->ms).text,
                            measures[worst->measure], worst->row->frame->number,
                            words_ms(worst->usual_ms).text);
    return words_printf(words, "%s hitches%s%s%s, the worst %s%s at frame %" PRIu64,
                        text_count(finding->count).text, measures[worst->measure],
                        *period ? ", " : "", period, froze ? "a freeze of " : "",
                        words_ms(worst->ms).text, worst->row->frame->number);
}

static const char *slowdown_title(struct words *words, const struct finding *finding)
{
    const char *text = words_slowdown(words, finding->slowdown);

    return finding->count == 1 ? words_printf(words, "A slowdown: %s", text)
                               : words_printf(words, "%s slowdowns; in the worst, %s",
                                              text_count(finding->count).text, text);
}

const char *words_finding_title(struct words *words, const struct process_report *process,
                                const struct finding *finding)
{
    switch (finding->kind) {
    case FINDING_FREEZE:
        return words_printf(words, "It froze, with %s",
                            words_freeze_length(words, &process->freeze));
    case FINDING_HITCHES:
        return hitches_title(words, finding);
    case FINDING_SLOWDOWN:
        return slowdown_title(words, finding);
    case FINDING_DISPLAY:
        if (finding->blame.series->display.is_rate_unfit)
            return words_printf(
                words,
                "Judder: %.0f fps does not divide %.0f Hz, so %s frames were displayed unevenly",
                1000 / finding->blame.series->measures[MEASURE_FRAME].p50,
                1000 / finding->blame.series->display.refresh_ms,
                text_count(finding->blame.series->display.uneven_count).text);
        return words_printf(words,
                            "Judder: the presents are even, but %s frames were displayed unevenly",
                            text_count(finding->blame.series->display.uneven_count).text);
    case FINDING_UNEVEN:
        return words_printf(words, "Uneven frames: one differs from the next by %s",
                            words_ms(finding->blame.series->jitter_ms).text);
    case FINDING_SETUP:
        return finding->fault->text;
    default:
        return words_printf(words, "An ordinary frame takes %s", words_ms(finding->blame.ms).text);
    }
}

const char *words_finding_cause(struct words *words, const struct process_report *process,
                                const struct finding *finding)
{
    switch (finding->kind) {
    case FINDING_FREEZE:
        return words_freeze_cause(words, &process->freeze);
    case FINDING_HITCHES:
    case FINDING_SLOWDOWN:
        return words_hitch_briefly(words, &finding->blame);
    case FINDING_LIMIT:
        return words_printf(words, "On average %s", words_hitch_briefly(words, &finding->blame));
    default:
        return NULL;
    }
}

const char *words_finding_owner(struct words *words, const struct finding *finding)
{
    const struct hitch *blame = &finding->blame;

    return words_printf(words, "%s, %s", blame->owner ? words_owner(blame->owner) : "owner unknown",
                        words_confidence(blame->confidence));
}

const char *words_gain_effect(struct words *words, const struct gain *gain)
{
    const char *limit = words_executor(words, gain->then_executor);
    struct words_ms before = words_ms(gain->before_ms), after = words_ms(gain->after_ms);

    if (gain->then_pacer)
        limit =
            gain->then_pacer == PACER_DISPLAY ? "vsync or the window system" : "the frame limiter";
    else if (gain->then_executor.thread)
        limit = words_printf(words, "thread %s", limit);

    const char *text = strcmp(before.text, after.text) == 0
                           ? words_printf(words, "frames stay at %s", before.text)
                           : words_printf(words, "%s becomes %s%s", before.text,
                                          gain->inferred ? "about " : "", after.text);
    return *limit ? words_printf(words, "%s, and %s is then the limit%s", text, limit,
                                 gain->may_be_capped ? ", unless a frame cap is" : "")
                  : text;
}

const char *words_gain_extent(struct words *words, const struct gain *gain)
{
    if (gain->inclusive_ms <= (1 + LEAST_CALLEE_SHARE) * gain->own_ms)
        return "";
    return words_printf(words, " and what it %s (%s in all)",
                        gain->cause == CAUSE_GPU ? "holds" : "calls",
                        words_ms(gain->inclusive_ms).text);
}

const char *words_gain(struct words *words, const struct gain *gain)
{
    return words_printf(words, "without %s%s, %s", words_name(words, gain->culprit),
                        words_gain_extent(words, gain), words_gain_effect(words, gain));
}

/* What limits one frame that is no longer slow is of no interest. */
const char *words_finding_gain(struct words *words, const struct finding *finding,
                               const struct gain *gain)
{
    if (finding->kind != FINDING_HITCHES)
        return words_printf(words, "Without it%s, %s", words_gain_extent(words, gain),
                            words_gain_effect(words, gain));
    return words_printf(words, "Without it, the frame takes %s%s", gain->inferred ? "about " : "",
                        words_ms(gain->after_ms).text);
}

const char *words_confidence(double confidence)
{
    if (confidence >= SURE_CONFIDENCE)
        return "sure";
    return confidence >= LIKELY_CONFIDENCE ? "likely" : "unsure";
}

const char *words_load_title(struct words *words, const struct load *load)
{
    if (!load->first_row)
        return words_printf(words, "%s from launch to the first frame",
                            words_ms(load_ms(load)).text);
    if (load->last_row - load->first_row <= !frame_is_timed(load->first_row))
        return words_printf(words, "%s in frame %" PRIu64, words_ms(load_ms(load)).text,
                            load->last_row->frame->number);
    return words_printf(words, "%s in frames %" PRIu64 " to %" PRIu64 ", the longest %s",
                        words_ms(load_ms(load)).text, load->first_row->frame->number,
                        load->last_row->frame->number, words_ms(load->longest_ms).text);
}

const char *words_load_cause(struct words *words, const struct load *load)
{
    const char *text = NULL;

    for (size_t i = 0; i < MIN(load->owners.count, LISTED_OWNERS); i++) {
        const struct owner_part *part = &load->owners.items[i];
        if (i && part->ms < LEAST_OWNER_SHARE * load_ms(load))
            break;

        text = words_printf(words, "%s%s%s to %s (%s: %s)", i ? text : "", i ? ", " : "",
                            words_ms(part->ms).text, words_owner(part->owner),
                            words_ranked_name(words, part->functions.items.items),
                            words_ms(part->functions.items.items->ms).text);
    }
    return text ? text : "the capture does not show why";
}
