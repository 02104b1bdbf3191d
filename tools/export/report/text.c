#include "export/report/text.h"

#include <math.h>

#include "export/report/finding_words.h"
#include "export/report/frame_plot.h"
#include "export/report/list_text.h"
#include "export/report/tasks.h"
#include "util/message.h"
#include "util/text.h"

#define SCREEN_FINDINGS 5
#define SUMMARY_FINDINGS 2

#define print(screen, ...) terminal_print((screen)->terminal, STYLE_PLAIN, __VA_ARGS__)

static void end_line(struct screen *screen)
{
    terminal_end_line(screen->terminal);
}

/* NULL if no time was lost. */
static const char *owners_words(struct words *words, const struct process_report *process)
{
    const char *text = NULL;

    vec_foreach (time, &process->owners)
        text = words_printf(words, "%s%s%s to %s", text ? text : "", text ? ", " : "",
                            words_ms(time->ms).text, words_owner(time->owner));
    return text;
}

static void write_distribution(struct screen *screen, const char *label,
                               const struct distribution *times)
{
    if (!times->count)
        return;
    terminal_label(screen->terminal, label);
    print(screen, "median %s, p90 %s, p99 %s, worst %s", words_ms(times->p50).text,
          words_ms(times->p90).text, words_ms(times->p99).text, words_ms(times->max).text);
    end_line(screen);
}

static void write_refreshes(struct screen *screen, const struct display_summary *display)
{
    bool has_refresh = !isnan(display->refresh_ms);

    if (has_refresh || display->discarded_count) {
        terminal_label(screen->terminal, "Screen");
        if (has_refresh)
            print(screen, "%.0f Hz; refreshes missed: %s", 1000 / display->refresh_ms,
                  text_count(display->missed_refreshes).text);
        if (display->missed_when_ready)
            print(screen, " (%s by the compositor)", text_count(display->missed_when_ready).text);
        print(screen, "%sframes discarded: %s", has_refresh ? "; " : "",
              text_count(display->discarded_count).text);
        end_line(screen);
    }
}

static void write_times(struct screen *screen, const struct series *series)
{
    const double *split_ms = series->split_ms;

    write_distribution(screen, "Frame time", &series->measures[MEASURE_FRAME]);
    terminal_label(screen->terminal, "Pacing");
    print(screen, "1%% low %.1f fps, 0.1%% low %.1f fps", series->low_1_fps, series->low_01_fps);
    if (!isnan(series->jitter_ms))
        terminal_print(screen->terminal, series->is_uneven ? STYLE_BAD : STYLE_PLAIN,
                       "; %s: neighbours differ by %s", series->is_uneven ? "uneven" : "even",
                       words_ms(series->jitter_ms).text);
    end_line(screen);

    terminal_label(screen->terminal, "Mean frame");
    print(screen, "CPU busy %s, wait %s", words_ms(split_ms[SPLIT_CPU_BUSY]).text,
          words_ms(split_ms[SPLIT_CPU_WAIT]).text);
    if (!isnan(split_ms[SPLIT_GPU_BUSY]))
        print(screen, "; GPU busy %s, wait %s", words_ms(split_ms[SPLIT_GPU_BUSY]).text,
              words_ms(split_ms[SPLIT_GPU_WAIT]).text);
    end_line(screen);
    write_distribution(screen, "On display", &series->measures[MEASURE_DISPLAY]);
    write_distribution(screen, "Latency", &series->measures[MEASURE_LATENCY]);
    if (screen->all)
        write_distribution(screen, "From start", &series->display.start_latency);
    write_refreshes(screen, &series->display);
}

static void write_other_series(struct screen *screen, const struct series *series)
{
    const struct track *track = &screen->words->report->timeline->tracks.items[series->track];

    terminal_label(screen->terminal, "Also");
    print(screen, "%s: %s frames, median %s", report_text(screen->words->report, track->name),
          text_count(series->rows.count).text, words_ms(series->measures[MEASURE_FRAME].p50).text);
    end_line(screen);
}

static void write_frames(struct screen *screen)
{
    const struct process_report *process = screen->process;

    vec_foreach (series, &process->series) {
        if (series != process->series.items) {
            write_other_series(screen, series);
        } else if (series->measures[MEASURE_FRAME].count) {
            frame_plot_write(screen->terminal, series);
            write_times(screen, series);
        }
    }
    if (process->owners.count) {
        terminal_label(screen->terminal, "Time lost");
        print(screen, "%s", owners_words(screen->words, process));
        end_line(screen);
    }
}

static void write_process(struct screen *screen)
{
    screen_write_verdict(screen);
    screen_write_findings(screen, screen->all ? SIZE_MAX : SCREEN_FINDINGS);
    end_line(screen);
    list_write_loads(screen);
    write_frames(screen);
    if (screen->all)
        list_write_slow_frames(screen);
    tasks_write_text(screen->terminal, screen->words, screen->process, screen->all);
    list_write_costs(screen);
}

/* `screen` is that of the first process. */
static void write_other_process(const struct screen *screen, const struct process_report *process)
{
    struct screen other = {screen->terminal, screen->words, process, .all = screen->all};

    end_line(&other);
    if (other.all) {
        write_process(&other);
    } else {
        screen_write_verdict(&other);
        screen_write_findings(&other, 1);
        tasks_write_text(other.terminal, other.words, process, false);
    }
    screen_finish(&other);
}

static void write_caveats(struct screen *screen)
{
    const char *label = "Missing";

    vec_foreach (caveat, &screen->words->report->caveats) {
        if (screen_has_caveat(screen, caveat))
            continue;
        terminal_label(screen->terminal, label);
        print(screen, "%s.", words_caveat(screen->words, caveat));
        end_line(screen);
        label = "";
    }
}

void report_text_write(FILE *out, const struct report *report, bool all)
{
    struct words words = {.report = report};
    struct terminal terminal = terminal_for(out);
    struct screen screen = {&terminal, &words, .all = all};

    if (report->processes.count) {
        screen.process = report->processes.items;
        write_process(&screen);
    } else {
        screen_write_verdict(&screen);
    }
    write_caveats(&screen);
    for (size_t i = 1; i < report->processes.count; i++)
        write_other_process(&screen, &report->processes.items[i]);
    screen_finish(&screen);
    words_finish(&words);
}

void report_text_summarise(const struct report *report)
{
    struct words words = {.report = report};
    const struct process_report *process = report->processes.items;
    size_t count = 0;

    if (!report->processes.count || !process_report_has_graphics(process))
        return;
    message("%s", words_title(&words, process));
    if (process->series.count)
        message("%s", words_counts(&words, process));
    vec_foreach (finding, &process->findings) {
        const char *cause = words_finding_cause(&words, process, finding);

        if (finding->impact_ms > 0 && count++ < SUMMARY_FINDINGS)
            message("%s%s%s [%s]", words_finding_title(&words, process, finding), cause ? ": " : "",
                    cause ? cause : "", words_finding_owner(&words, finding));
    }
    words_finish(&words);
}
