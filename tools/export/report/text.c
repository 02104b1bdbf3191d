#include "export/report/text.h"

#include <inttypes.h>
#include <math.h>

#include "export/report/frame_plot.h"
#include "export/report/words.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define SCREEN_GROUPS 6
#define SCREEN_SLOWDOWNS 3
#define SCREEN_STEPS 2
#define SCREEN_CULPRITS 3
#define SCREEN_ITEMS 2
#define SCREEN_FRAME_NUMBERS 6
#define LONG_ITEMS 15
#define CAUSE_COLUMN 40
#define STORY_COLUMN 50
#define NARROW_STORY_COLUMN 6

struct page {
    struct terminal terminal;
    struct words *words;
    bool all;
};

#define print(page, ...) terminal_print(&(page)->terminal, STYLE_PLAIN, __VA_ARGS__)

static void end_line(struct page *page)
{
    terminal_end_line(&page->terminal);
}

static const char *count_words(struct words *words, const struct process_report *process)
{
    const struct series *series = process->series.items;
    const struct distribution *times = &series->measures[MEASURE_FRAME];
    size_t hitches = process->hitches.count;
    double extra_ms = 0;

    if (!times->count)
        return series->rows.count == 1 ? "1 frame" : "no two frames in a row";
    vec_foreach (group, &process->groups)
        extra_ms += group->extra_ms;

    const char *frames =
        words_printf(words, "%s %s in %s, %.0f fps", text_count(series->rows.count).text,
                     series->rows.count == 1 ? "frame" : "frames",
                     words_ms(times->mean * (double)times->count).text, 1000 / times->mean);
    const char *text =
        hitches
            ? words_printf(words, "%s; %s %s %s", frames, text_count(hitches).text,
                           hitches == 1 ? "hitch cost" : "hitches cost", words_ms(extra_ms).text)
            : words_printf(words, "%s; no hitches", frames);
    size_t slowdowns = process->slowdowns.count;
    return slowdowns ? words_printf(words, "%s; %s slowdown%s", text, text_count(slowdowns).text,
                                    slowdowns == 1 ? "" : "s")
                     : text;
}

static const char *title_words(struct words *words, const struct process_report *process)
{
    const struct process *about = report_process(words->report, process);

    return words_printf(words, "%s (pid %d): %s",
                        about->name ? report_text(words->report, about->name) : "process",
                        (int)about->pid, words_verdict(words, process));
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

static void write_title(struct page *page, const struct process_report *process)
{
    terminal_print(&page->terminal, STYLE_BOLD, "%s", title_words(page->words, process));
    end_line(page);
    if (process->series.count) {
        print(page, "%s", count_words(page->words, process));
        end_line(page);
    }
    if (process->owners.count) {
        terminal_label(&page->terminal, "Time lost");
        print(page, "%s", owners_words(page->words, process));
        end_line(page);
    }
    if (process->freeze.ms > 0) {
        terminal_print(&page->terminal, STYLE_BAD, "It froze, with %s",
                       words_freeze(page->words, &process->freeze));
        end_line(page);
    }
}

static void write_setup(struct page *page)
{
    const setup_list *faults = &page->words->report->setup;

    vec_foreach (fault, faults) {
        terminal_label(&page->terminal, fault == faults->items ? "Setup" : "");
        terminal_print(&page->terminal, STYLE_BAD, "%s.", fault->text);
        terminal_print(&page->terminal, STYLE_DIM, " %s",
                       page->all ? words_advice(page->words, fault->advice)
                                 : fault->advice->player);
        end_line(page);
    }
}

static void write_distribution(struct page *page, const char *label,
                               const struct distribution *times)
{
    if (!times->count)
        return;
    terminal_label(&page->terminal, label);
    print(page, "median %s, p90 %s, p99 %s, worst %s", words_ms(times->p50).text,
          words_ms(times->p90).text, words_ms(times->p99).text, words_ms(times->max).text);
    end_line(page);
}

static void write_screen(struct page *page, const struct display_summary *display)
{
    bool has_refresh = !isnan(display->refresh_ms);

    if (has_refresh || display->discarded_count) {
        terminal_label(&page->terminal, "Screen");
        if (has_refresh)
            print(page, "%.0f Hz; refreshes missed: %s", 1000 / display->refresh_ms,
                  text_count(display->missed_refreshes).text);
        if (display->missed_when_ready)
            print(page, " (%s by the compositor)", text_count(display->missed_when_ready).text);
        print(page, "%sframes discarded: %s", has_refresh ? "; " : "",
              text_count(display->discarded_count).text);
        end_line(page);
    }
    if (display->is_uneven) {
        terminal_label(&page->terminal, "Judder");
        terminal_print(&page->terminal, STYLE_BAD,
                       "the presents are even, but %s frames were displayed unevenly",
                       text_count(display->uneven_count).text);
        end_line(page);
    }
}

static void write_times(struct page *page, const struct series *series)
{
    const double *split_ms = series->split_ms;

    write_distribution(page, "Frame time", &series->measures[MEASURE_FRAME]);
    terminal_label(&page->terminal, "Pacing");
    print(page, "1%% low %.1f fps, 0.1%% low %.1f fps", series->low_1_fps, series->low_01_fps);
    if (!isnan(series->jitter_ms))
        terminal_print(&page->terminal, series->is_uneven ? STYLE_BAD : STYLE_PLAIN,
                       "; %s: neighbours differ by %s", series->is_uneven ? "uneven" : "even",
                       words_ms(series->jitter_ms).text);
    end_line(page);

    terminal_label(&page->terminal, "Mean frame");
    print(page, "CPU busy %s, wait %s", words_ms(split_ms[SPLIT_CPU_BUSY]).text,
          words_ms(split_ms[SPLIT_CPU_WAIT]).text);
    if (!isnan(split_ms[SPLIT_GPU_BUSY]))
        print(page, "; GPU busy %s, wait %s", words_ms(split_ms[SPLIT_GPU_BUSY]).text,
              words_ms(split_ms[SPLIT_GPU_WAIT]).text);
    end_line(page);
    write_distribution(page, "On display", &series->measures[MEASURE_DISPLAY]);
    write_distribution(page, "Latency", &series->measures[MEASURE_LATENCY]);
    write_distribution(page, "From start", &series->display.start_latency);
    write_screen(page, &series->display);
}

static void write_other_series(struct page *page, const struct series *series)
{
    const struct track *track = &page->words->report->timeline->tracks.items[series->track];

    terminal_label(&page->terminal, "Also");
    print(page, "%s: %s frames, median %s", report_text(page->words->report, track->name),
          text_count(series->rows.count).text, words_ms(series->measures[MEASURE_FRAME].p50).text);
    end_line(page);
}

/* A narrow terminal gets the story on a line of its own. */
static void begin_story(struct terminal *terminal)
{
    bool is_narrow = terminal->width && terminal->width < 2 * STORY_COLUMN + 10;

    if (is_narrow && terminal->column)
        terminal_end_line(terminal);
    terminal_tab(terminal, is_narrow ? NARROW_STORY_COLUMN : STORY_COLUMN);
}

void report_text_write_hitch(struct terminal *terminal, struct words *words,
                             const struct hitch *hitch)
{
    terminal_print(terminal, STYLE_PLAIN, "  frame %-5" PRIu64, hitch->row->frame->number);
    terminal_print(terminal, STYLE_BAD, " %7s", words_ms(hitch->ms).text);
    terminal_print(terminal, STYLE_DIM, " (usual %s)", words_ms(hitch->usual_ms).text);
    terminal_tab(terminal, CAUSE_COLUMN);
    terminal_print(terminal, STYLE_BOLD, "%s", cause_name(hitch->cause));
    begin_story(terminal);
    terminal_print(terminal, STYLE_PLAIN, "%s", words_hitch(words, hitch));
    terminal_end_line(terminal);
}

static void write_recurrence(struct page *page, const struct group *group)
{
    const char *period = words_period(page->words, group);
    size_t listed = page->all ? 0 : MIN(group->hitches.count, SCREEN_FRAME_NUMBERS);

    terminal_tab(&page->terminal, NARROW_STORY_COLUMN);
    terminal_print(&page->terminal, STYLE_DIM, "%s such hitches%s%s, %s in all",
                   text_count(group->hitches.count).text, *period ? ", " : "", period,
                   words_ms(group->extra_ms).text);
    for (size_t i = 0; i < listed; i++)
        terminal_print(&page->terminal, STYLE_DIM, "%s %" PRIu64 "%s", i ? "," : ": frames",
                       group->hitches.items[i]->row->frame->number,
                       i + 1 == listed && listed < group->hitches.count ? ", ..." : "");
    end_line(page);
}

static void write_rest(struct page *page, size_t count)
{
    if (count) {
        terminal_print(&page->terminal, STYLE_DIM, "  and %s more, which --all lists",
                       text_count(count).text);
        end_line(page);
    }
}

static void write_hitches(struct page *page, const struct process_report *process)
{
    size_t shown = page->all ? process->groups.count : MIN(process->groups.count, SCREEN_GROUPS);
    size_t left = process->hitches.count;

    if (!shown)
        return;
    end_line(page);
    terminal_print(&page->terminal, STYLE_BOLD, "Hitches");
    print(page, "%s", page->all ? ", by culprit" : ", the worst of each culprit");
    end_line(page);
    for (const struct group *group = process->groups.items; shown--; group++) {
        for (size_t i = 0; i < group->hitches.count; i++) {
            if (page->all || group->hitches.items[i] == group->worst)
                report_text_write_hitch(&page->terminal, page->words, group->hitches.items[i]);
        }
        if (group->hitches.count > 1)
            write_recurrence(page, group);
        left -= group->hitches.count;
    }
    write_rest(page, left);
}

static void write_slowdowns(struct page *page, const struct process_report *process)
{
    size_t count = process->slowdowns.count, left = 0;

    if (!count)
        return;
    end_line(page);
    terminal_print(&page->terminal, STYLE_BOLD, "Slowdowns");
    end_line(page);
    vec_foreach (slowdown, &process->slowdowns) {
        if (!page->all && slowdown_rank(&process->slowdowns, slowdown) >= SCREEN_SLOWDOWNS) {
            left++;
            continue;
        }
        print(page, "  %s", words_slowdown(page->words, slowdown));
        end_line(page);
        terminal_tab(&page->terminal, NARROW_STORY_COLUMN);
        terminal_print(&page->terminal, STYLE_BOLD, "%s", cause_name(slowdown->blame.cause));
        print(page, ", %s", words_hitch(page->words, &slowdown->blame));
        end_line(page);
    }
    write_rest(page, left);
}

static void write_advice(struct page *page, const struct process_report *process)
{
    size_t count = process->next_steps.count, shown = page->all ? count : MIN(count, SCREEN_STEPS);

    for (size_t i = 0; i < shown; i++) {
        const struct next_step *step = &process->next_steps.items[i];
        size_t listed = MIN(step->culprits.count, SCREEN_CULPRITS);

        terminal_label(&page->terminal, i ? "" : "Advice");
        for (size_t j = 0; j < listed; j++)
            terminal_print(&page->terminal, STYLE_BOLD, "%s%s", j ? ", " : "",
                           words_name(page->words, step->culprits.items[j]));
        if (listed < step->culprits.count)
            print(page, " and %s more", text_count(step->culprits.count - listed).text);
        print(page, ". %s", words_advice(page->words, step->advice));
        end_line(page);
    }
    write_rest(page, count - shown);
}

typedef const char *item_words(struct words *words, const struct ranked *item);

static void write_ranking(struct page *page, const char *label, const struct ranking *ranking,
                          item_words *words)
{
    size_t count = MIN(ranking->items.count, page->all ? LONG_ITEMS : SCREEN_ITEMS);

    for (size_t i = 0; i < count; i++) {
        const struct ranked *item = &ranking->items.items[i];

        if (!i || page->all)
            terminal_label(&page->terminal, i ? "" : label);
        print(page, "%s%*s %s", i && !page->all ? "; " : "", page->all ? 8 : 0,
              words_ms(item->ms).text, words(page->words, item));
        if (page->all && item->count > 1)
            terminal_print(&page->terminal, STYLE_DIM, " (%s times, up to %s)",
                           text_count(item->count).text, words_ms(item->longest_ms).text);
        if (i + 1 == count || page->all)
            end_line(page);
    }
}

static void write_queue(struct page *page, const struct queue_use *queue, bool is_first)
{
    terminal_label(&page->terminal, is_first ? "Queues" : "");
    print(page, "%s: %s %s, busy for %s, the longest for %s",
          words_executor(page->words, (struct executor){.queue = queue->queue}),
          text_count(queue->batches).text, queue->batches == 1 ? "batch" : "batches",
          words_ms(queue->busy_ms).text, words_ms(queue->longest_ms).text);
    if (queue->held_ms > 0)
        print(page, "; held by semaphores for %s", words_ms(queue->held_ms).text);
    if (queue->untimed_batches)
        print(page, "; %s not timed", text_count(queue->untimed_batches).text);
    end_line(page);
}

static void write_costs(struct page *page, const struct process_report *process)
{
    const struct gpu_use *gpu = &process->gpu;

    vec_foreach (queue, &gpu->queues) {
        if (page->all || !process->series.count)
            write_queue(page, queue, queue == gpu->queues.items);
    }
    write_ranking(page, process->series.count || gpu->spans.count ? "On the path" : "Hottest",
                  &process->path, words_ranked);
    if (gpu->idle_ms > 0) {
        terminal_label(&page->terminal, "GPU idle");
        print(page, "%s, %.0f%% of the time, waiting for:", words_ms(gpu->idle_ms).text,
              100 * gpu->idle_ms / (gpu->idle_ms + gpu->busy_ms));
        end_line(page);
        write_ranking(page, "", &gpu->idle, words_idle);
    }
    write_ranking(page, "Pipelines", &process->pipelines, words_ranked);
    write_ranking(page, "Labels", &process->labels, words_ranked);
    write_ranking(page, "Waits", &process->waits, words_ranked);
    vec_foreach (device, &gpu->devices) {
        terminal_label(&page->terminal, "Device");
        print(page, "%s", words_device(page->words, device));
        end_line(page);
    }
}

static void write_process(struct page *page, const struct process_report *process)
{
    write_title(page, process);
    if (process == page->words->report->processes.items)
        write_setup(page);
    vec_foreach (series, &process->series) {
        if (series != process->series.items) {
            write_other_series(page, series);
        } else if (series->measures[MEASURE_FRAME].count) {
            frame_plot_write(&page->terminal, series);
            write_times(page, series);
        }
    }
    write_hitches(page, process);
    write_slowdowns(page, process);
    write_advice(page, process);
    if (!process->next_steps.count)
        end_line(page);
    write_costs(page, process);
}

void report_text_write(FILE *out, const struct report *report, bool all)
{
    struct words words = {.report = report};
    struct page page = {terminal_for(out), &words, all};

    vec_foreach (process, &report->processes) {
        bool is_first = process == report->processes.items;

        if (!is_first)
            end_line(&page);
        if (is_first || all)
            write_process(&page, process);
        else
            write_title(&page, process);
    }
    if (!report->processes.count) {
        terminal_print(&page.terminal, STYLE_BOLD, "No frames, GPU work or samples to explain");
        end_line(&page);
        write_setup(&page);
    }
    vec_foreach (caveat, &report->caveats) {
        terminal_label(&page.terminal, caveat == report->caveats.items ? "Missing" : "");
        print(&page, "%s: %s.", caveat->what, caveat->remedy);
        end_line(&page);
    }
    words_finish(&words);
}

void report_text_summarise(const struct report *report)
{
    struct words words = {.report = report};
    const struct process_report *process = report->processes.items;

    if (!report->processes.count || !process_report_has_graphics(process))
        return;
    message("%s", title_words(&words, process));
    if (process->series.count)
        message("%s", count_words(&words, process));
    if (process->owners.count)
        message("time lost: %s", owners_words(&words, process));
    if (process->freeze.ms > 0)
        message("it froze, with %s", words_freeze(&words, &process->freeze));
    if (process->groups.count) {
        const struct hitch *hitch = process->groups.items->worst;
        message("frame %" PRIu64 " took %s (usual %s): %s, %s", hitch->row->frame->number,
                words_ms(hitch->ms).text, words_ms(hitch->usual_ms).text, cause_name(hitch->cause),
                words_hitch(&words, hitch));
    }
    vec_foreach (slowdown, &process->slowdowns) {
        if (!slowdown_rank(&process->slowdowns, slowdown))
            message("%s: %s, %s", words_slowdown(&words, slowdown),
                    cause_name(slowdown->blame.cause), words_hitch(&words, &slowdown->blame));
    }
    words_finish(&words);
}
