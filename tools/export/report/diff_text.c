#include "export/report/diff_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "export/report/terminal.h"
#include "export/report/words.h"
#include "util/alloc.h"
#include "util/text.h"

#define MOST_ROWS 8
#define MOST_HEADLINE_CHANGES 3
#define FIELD_COLUMN 12

static enum style style_of(enum trend trend)
{
    return trend == TREND_SLOWER ? STYLE_BAD : trend == TREND_FASTER ? STYLE_GOOD : STYLE_DIM;
}

static void write_heading(struct terminal *terminal, const char *heading)
{
    terminal_end_line(terminal);
    terminal_print(terminal, STYLE_BOLD, "%s", heading);
    terminal_end_line(terminal);
}

static void write_side(struct terminal *terminal, struct words *words, const struct side *side,
                       char letter, const char *name)
{
    terminal_print(terminal, STYLE_PLAIN, "%c", letter);
    terminal_tab(terminal, 3);
    terminal_print(terminal, STYLE_PLAIN, "%s: %s frames, %s", name,
                   text_count(side->series->rows.count).text, words_verdict(words, side->process));
    terminal_end_line(terminal);
    if (side->process->freeze.ms > 0) {
        terminal_print(terminal, STYLE_BAD, "%c froze, with %s", letter,
                       words_freeze(words, &side->process->freeze));
        terminal_end_line(terminal);
    }
}

static void write_field(struct terminal *terminal, const char *label, const char *text)
{
    terminal_print(terminal, STYLE_DIM, "  %s", label);
    terminal_tab(terminal, FIELD_COLUMN);
    terminal_print(terminal, STYLE_PLAIN, "%s", text);
    terminal_end_line(terminal);
}

static void write_change(struct terminal *terminal, struct words *words,
                         const struct main_change *change)
{
    const struct hitch *blame = &change->blame;
    char letter = change->side ? 'B' : 'A';

    write_heading(terminal,
                  change->kind == CHANGE_IN_FRAMES
                      ? words_printf(words, "Why an ordinary frame of %c takes %s longer", letter,
                                     words_ms(hitch_extra_ms(blame)).text)
                      : words_printf(words, "Why %c has worse hitches, such as frame %" PRIu64,
                                     letter, blame->row->frame->number));
    write_field(terminal, cause_name(blame->cause), words_hitch(words, blame));
    if (blame->confidence > 0)
        write_field(terminal, "owner",
                    words_printf(words, "%s (confidence: %.0f%%)", words_owner(blame->owner),
                                 100 * blame->confidence));
    if (blame->advice)
        write_field(terminal, "advice", words_advice(words, blame->advice));
}

static void write_metric(struct terminal *terminal, const struct metric_change *metric)
{
    terminal_print(terminal, STYLE_PLAIN, "  %-6s %9s -> %9s", metric->name,
                   words_ms(metric->ms[0]).text, words_ms(metric->ms[1]).text);
    terminal_print(terminal, style_of(metric->trend), "  %+7.1f%%  %s", metric_percent(metric),
                   metric->trend == TREND_SAME ? "within noise" : trend_name(metric->trend));
    if (isfinite(metric->noise_ms))
        terminal_print(terminal, STYLE_DIM, " (noise: %.0f%%)",
                       100 * metric->noise_ms / metric->ms[0]);
    else
        terminal_print(terminal, STYLE_DIM, " (too few frames to tell)");
    terminal_end_line(terminal);
}

static void write_outliers(struct terminal *terminal, const struct side *sides)
{
    if (!sides[0].outlier_count && !sides[1].outlier_count)
        return;
    terminal_print(terminal, STYLE_DIM,
                   "  without the slowest %zu of A's frames and %zu of B's, which count as hitches",
                   sides[0].outlier_count, sides[1].outlier_count);
    terminal_end_line(terminal);
}

static void write_cost(struct terminal *terminal, struct words *words,
                       const struct cost_change *cost)
{
    double change_ms = cost->ms[1] - cost->ms[0];

    terminal_print(terminal, change_ms > 0 ? STYLE_BAD : STYLE_GOOD, "  %+8.2f ms", change_ms);
    terminal_print(terminal, STYLE_PLAIN, " %9s -> %9s  %-9s", words_ms(cost->ms[0]).text,
                   words_ms(cost->ms[1]).text, cause_name(cost->cause));
    terminal_tab(terminal, 0);
    terminal_print(terminal, STYLE_PLAIN, "%s", words_ranked(words, &cost->item));
    terminal_end_line(terminal);
}

static void write_hitches(struct terminal *terminal, struct words *words,
                          const struct hitch_change *hitches)
{
    terminal_print(terminal, STYLE_PLAIN, "  %4zu -> %-4zu %9s -> %9s  %-9s", hitches->counts[0],
                   hitches->counts[1], words_ms(hitches->extra_ms[0]).text,
                   words_ms(hitches->extra_ms[1]).text, cause_name(hitches->cause));
    terminal_tab(terminal, 0);
    terminal_print(terminal, STYLE_PLAIN, "%s", words_name(words, hitches->culprit));
    terminal_print(terminal, style_of(hitches->trend), " (%s)",
                   hitches->trend == TREND_SAME     ? "within noise"
                   : hitches->trend == TREND_SLOWER ? (hitches->counts[0] ? "worse" : "new")
                                                    : (hitches->counts[1] ? "better" : "gone"));
    terminal_end_line(terminal);
}

static const char *describe_hitches(struct words *words, const struct hitch_change *hitches)
{
    const char *name = words_name(words, hitches->culprit);
    const size_t *counts = hitches->counts;

    if (hitches->trend == TREND_SLOWER)
        return words_printf(words, "%s in %s",
                            counts[0]       ? "worse hitches"
                            : counts[1] > 1 ? "new hitches"
                                            : "a new hitch",
                            name);
    return words_printf(words, "the %s in %s %s", counts[0] > 1 ? "hitches" : "hitch", name,
                        counts[1] ? "got better" : "went away");
}

/* Lists what went the way of `trend`. Frame times are named only `with_times`. */
static void write_changes(struct terminal *terminal, struct words *words,
                          const struct comparison *comparison, enum trend trend, bool with_times,
                          const char *opening)
{
    VEC(const char *) changes = {0};
    bool is_slower = trend == TREND_SLOWER;

    if (comparison->freeze == trend)
        vec_push(&changes, is_slower                                     ? "a freeze"
                           : comparison->sides[1].process->freeze.ms > 0 ? "the freeze is shorter"
                                                                         : "the freeze went away");
    for (size_t i = 0; with_times && i < METRIC_COUNT; i++) {
        if (comparison->metrics[i].trend == trend)
            vec_push(&changes, words_printf(words, is_slower ? "a higher %s" : "its %s is lower",
                                            comparison->metrics[i].name));
    }
    vec_foreach (hitches, &comparison->hitches) {
        if (hitches->trend == trend)
            vec_push(&changes, describe_hitches(words, hitches));
    }

    size_t count = MIN(changes.count, MOST_HEADLINE_CHANGES);
    for (size_t i = 0; i < count; i++)
        terminal_print(terminal, STYLE_BOLD, "%s%s",
                       !i                       ? opening
                       : i + 1 == changes.count ? " and "
                                                : ", ",
                       changes.items[i]);
    if (changes.count > count)
        terminal_print(terminal, STYLE_BOLD, " (and %zu more)", changes.count - count);
    vec_finish(&changes);
}

static void write_headline(struct terminal *terminal, struct words *words,
                           const struct comparison *comparison)
{
    const struct main_change *change = &comparison->culprit;
    const struct metric_change *metrics = comparison->metrics;
    enum trend trend = comparison_main_trend(comparison);
    bool is_slower = trend == TREND_SLOWER;
    bool is_in_most_frames =
        metrics[METRIC_MEAN].trend == trend || metrics[METRIC_P50].trend == trend;

    if (!trend) {
        terminal_print(terminal, STYLE_BOLD, "%s",
                       comparison_can_tell(comparison) ? "No change beyond noise"
                                                       : "Too few frames to compare their times");
        write_changes(terminal, words, comparison, TREND_FASTER, false, ", but ");
    } else {
        terminal_print(terminal, STYLE_BOLD, "B is %s than A", trend_name(trend));
        if (change->kind == CHANGE_IN_FRAMES && change->blame.confidence >= LIKELY_CONFIDENCE &&
            change->blame.cause != CAUSE_PREEMPTED)
            terminal_print(terminal, STYLE_BOLD, ", in %s",
                           strcmp(change->blame.culprit, UNNAMED_BATCH) != 0
                               ? words_name(words, change->blame.culprit)
                               : "GPU time");
        else if (is_in_most_frames)
            terminal_print(terminal, STYLE_BOLD, ", in frame time");
        write_changes(terminal, words, comparison, trend, !is_in_most_frames,
                      is_slower ? ", with " : ", and ");
        write_changes(terminal, words, comparison, is_slower ? TREND_FASTER : TREND_SLOWER, true,
                      is_slower ? ", but " : ", but with ");
    }
    terminal_end_line(terminal);
}

void diff_text_write(FILE *out, const struct comparison *comparison, const char *const names[2])
{
    struct terminal terminal = terminal_for(out);
    struct words words[] = {{.report = comparison->sides[0].report},
                            {.report = comparison->sides[1].report}};

    write_headline(&terminal, &words[comparison->culprit.side], comparison);
    write_side(&terminal, &words[0], &comparison->sides[0], 'A', names[0]);
    write_side(&terminal, &words[1], &comparison->sides[1], 'B', names[1]);
    if (comparison->disturbed_ms > 0) {
        terminal_print(&terminal, STYLE_BAD,
                       "Other programs kept the CPUs busy, which adds to the noise");
        terminal_end_line(&terminal);
    }

    if (comparison->culprit.kind)
        write_change(&terminal, &words[comparison->culprit.side], &comparison->culprit);
    write_heading(&terminal, "Frame time");
    for (size_t i = 0; i < METRIC_COUNT; i++)
        write_metric(&terminal, &comparison->metrics[i]);
    write_outliers(&terminal, comparison->sides);
    if (comparison->trend != TREND_SAME && comparison->costs.count) {
        write_heading(&terminal, "Where the time went, per frame");
        for (size_t i = 0; i < MIN(comparison->costs.count, MOST_ROWS); i++)
            write_cost(&terminal, &words[comparison->costs.items[i].side],
                       &comparison->costs.items[i]);
    }
    if (comparison->hitches.count)
        write_heading(&terminal, "Hitches, and their extra time");
    for (size_t i = 0; i < MIN(comparison->hitches.count, MOST_ROWS); i++)
        write_hitches(&terminal, words, &comparison->hitches.items[i]);
    words_finish(&words[0]);
    words_finish(&words[1]);
}
