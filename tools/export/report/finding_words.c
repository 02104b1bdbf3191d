#include "export/report/finding_words.h"

#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* From this length on, a player would not call it a hitch. */
#define LEAST_FREEZE_MS 250
#define LISTED_OWNERS 3
#define LEAST_OWNER_SHARE 0.1

static const char *hitches_title(struct words *words, const struct finding *finding)
{
    static const char *const measures[] = {
        [MEASURE_FRAME] = "",
        [MEASURE_DISPLAY] = " on the display",
        [MEASURE_LATENCY] = " from submit to display",
    };
    const struct hitch *worst = &finding->blame;
    const char *period = words_period(words, finding->group);
    bool froze = worst->measure != MEASURE_LATENCY && hitch_extra_ms(worst) >= LEAST_FREEZE_MS;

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
    case FINDING_LIMIT:
        return words_hitch_briefly(words, &finding->blame);
    default:
        return NULL;
    }
}

const char *words_gain(struct words *words, const struct gain *gain)
{
    const char *culprit = words_name(words, gain->culprit);
    const char *limit = words_executor(words, gain->then_executor);
    struct words_ms before = words_ms(gain->before_ms), after = words_ms(gain->after_ms);

    if (gain->then_pacer)
        limit = gain->then_pacer == PACER_DISPLAY ? "vsync" : "the frame limiter";
    else if (gain->then_executor.thread)
        limit = words_printf(words, "thread %s", limit);

    const char *text =
        strcmp(before.text, after.text) == 0
            ? words_printf(words, "without %s, %s stays %s", culprit, before.text, after.text)
            : words_printf(words, "without %s, %s becomes %s%s", culprit, before.text,
                           gain->inferred ? "about " : "", after.text);
    return *limit ? words_printf(words, "%s, and %s is then the limit", text, limit) : text;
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
    if (load->first_row == load->last_row)
        return words_printf(words, "%s in frame %" PRIu64, words_ms(load_ms(load)).text,
                            load->first_row->frame->number);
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

        text = words_printf(words, "%s%s%s to %s (most: %s)", i ? text : "", i ? ", " : "",
                            words_ms(part->ms).text, words_owner(part->owner),
                            words_ranked_name(words, part->functions.items.items));
    }
    return text ? text : "the capture does not show why";
}
