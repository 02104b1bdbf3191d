#include "export/report/list_text.h"

#include <inttypes.h>
#include <string.h>

#include "export/report/finding_words.h"
#include "util/alloc.h"
#include "util/text.h"

#define SHORT_ITEMS 3
#define LONG_ITEMS 15
#define LOAD_FUNCTIONS 5
/* Of the time on the path. A short list ends here. */
#define LEAST_SHARE 0.05
#define CAUSE_COLUMN 40
#define STORY_COLUMN 50
#define NARROW_STORY_COLUMN 6

#define print(screen, ...) terminal_print((screen)->terminal, STYLE_PLAIN, __VA_ARGS__)

static void end_line(struct screen *screen)
{
    terminal_end_line(screen->terminal);
}

static void write_owner_part(struct screen *screen, const struct owner_part *part)
{
    terminal_label(screen->terminal, "");
    print(screen, "%8s to %s:", words_ms(part->ms).text, words_owner(part->owner));
    for (size_t i = 0; i < MIN(part->functions.items.count, LOAD_FUNCTIONS); i++) {
        const struct ranked *item = &part->functions.items.items[i];
        if (i && item->ms < LEAST_SHOWN_MS)
            break;
        print(screen, "%s %s %s", i ? ";" : "", words_ms(item->ms).text,
              words_ranked(screen->words, item));
    }
    end_line(screen);
}

void list_write_loads(struct screen *screen)
{
    vec_foreach (load, &screen->process->loads) {
        terminal_label(screen->terminal, load->place == LOAD_LAUNCH ? "Start-up" : "Loading");
        print(screen, "%s", words_load_title(screen->words, load));
        if (!screen->all || !load->owners.count)
            print(screen, ": %s", words_load_cause(screen->words, load));
        end_line(screen);
        for (size_t i = 0; screen->all && i < load->owners.count; i++)
            write_owner_part(screen, &load->owners.items[i]);
    }
}

/* A narrow terminal gets the story on a line of its own. */
static void begin_story(struct terminal *terminal)
{
    bool is_narrow = terminal->width && terminal->width < 2 * STORY_COLUMN + 10;

    if (is_narrow && terminal->column)
        terminal_end_line(terminal);
    terminal_tab(terminal, is_narrow ? NARROW_STORY_COLUMN : STORY_COLUMN);
}

void list_write_hitch(struct terminal *terminal, struct words *words, const struct hitch *hitch)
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

static void write_heading(struct screen *screen, const char *heading)
{
    end_line(screen);
    terminal_print(screen->terminal, STYLE_BOLD, "%s", heading);
    end_line(screen);
}

void list_write_slow_frames(struct screen *screen)
{
    const struct process_report *process = screen->process;

    if (process->groups.count)
        write_heading(screen, "Hitches, by culprit");
    vec_foreach (group, &process->groups) {
        vec_foreach (hitch, &group->hitches)
            list_write_hitch(screen->terminal, screen->words, *hitch);
    }
    if (process->slowdowns.count)
        write_heading(screen, "Slowdowns");
    vec_foreach (slowdown, &process->slowdowns) {
        print(screen, "  %s", words_slowdown(screen->words, slowdown));
        end_line(screen);
        terminal_tab(screen->terminal, NARROW_STORY_COLUMN);
        terminal_print(screen->terminal, STYLE_BOLD, "%s", cause_name(slowdown->blame.cause));
        print(screen, ", %s", words_hitch(screen->words, &slowdown->blame));
        end_line(screen);
    }
    if (process->groups.count || process->slowdowns.count)
        end_line(screen);
}

typedef const char *item_words(struct words *words, const struct ranked *item);

static void begin_item(struct screen *screen, const char *label, const struct ranked *item,
                       item_words *words)
{
    terminal_label(screen->terminal, label);
    print(screen, "%8s %s", words_ms(item->ms).text, words(screen->words, item));
    if (item->count > 1)
        terminal_print(screen->terminal, STYLE_DIM, " (%s times, up to %s)",
                       text_count(item->count).text, words_ms(item->longest_ms).text);
}

static void write_ranking(struct screen *screen, const char *label, const struct ranking *ranking,
                          item_words *words)
{
    for (size_t i = 0; i < MIN(ranking->items.count, screen->all ? LONG_ITEMS : SHORT_ITEMS); i++) {
        if (i && ranking->items.items[i].ms < LEAST_SHOWN_MS)
            break;
        begin_item(screen, i ? "" : label, &ranking->items.items[i], words);
        end_line(screen);
    }
}

static bool is_told(const struct screen *screen, const char *name)
{
    const char *pacer = screen->process->verdict.culprit;

    return screen_has_culprit(screen, name) || (pacer && !strcmp(pacer, name));
}

static void write_usual_path(struct screen *screen)
{
    const struct ranking *path = &screen->process->usual_path;
    size_t count = 0, most = screen->all ? LONG_ITEMS : SHORT_ITEMS;
    double least_ms = 0;

    for (size_t i = 0; !screen->all && i < path->items.count; i++)
        least_ms += LEAST_SHARE * path->items.items[i].ms;
    vec_foreach (item, &path->items) {
        const char *name = report_text(screen->words->report, item->name);
        const struct gain *gain = report_function_gain(screen->process, name);

        if (count == most || item->ms < MAX(least_ms, LEAST_SHOWN_MS))
            break;
        if (!screen->all && is_told(screen, name))
            continue;
        begin_item(screen, count++ ? "" : "Each frame", item, words_ranked);
        if (gain)
            terminal_print(screen->terminal, STYLE_GOOD, "; without it%s, %s",
                           words_gain_extent(screen->words, gain),
                           words_gain_effect(screen->words, gain));
        end_line(screen);
    }
}

static void write_queue(struct screen *screen, const struct queue_use *queue, bool is_first)
{
    terminal_label(screen->terminal, is_first ? "Queues" : "");
    print(screen, "%s: %s %s, busy for %s, the longest for %s",
          words_executor(screen->words, (struct executor){.queue = queue->queue}),
          text_count(queue->batches).text, queue->batches == 1 ? "batch" : "batches",
          words_ms(queue->busy_ms).text, words_ms(queue->longest_ms).text);
    if (queue->held_ms > 0)
        print(screen, "; held by semaphores for %s", words_ms(queue->held_ms).text);
    if (queue->untimed_batches)
        print(screen, "; %s not timed", text_count(queue->untimed_batches).text);
    end_line(screen);
}

static void write_idle(struct screen *screen, const struct gpu_use *gpu)
{
    terminal_label(screen->terminal, "GPU idle");
    print(screen, "%s, %.0f%% of the time, waiting for:", words_ms(gpu->idle_ms).text,
          100 * gpu->idle_ms / (gpu->idle_ms + gpu->busy_ms));
    end_line(screen);
    write_ranking(screen, "", &gpu->idle, words_idle);
}

void list_write_costs(struct screen *screen)
{
    const struct process_report *process = screen->process;
    const struct gpu_use *gpu = &process->gpu;
    /* With no frames there are no findings, and these are the answer. */
    bool shows_totals = screen->all || !process->series.count;

    write_usual_path(screen);
    for (size_t i = 0; shows_totals && i < gpu->queues.count; i++)
        write_queue(screen, &gpu->queues.items[i], !i);
    if (shows_totals)
        write_ranking(screen, process->series.count || gpu->spans.count ? "On the path" : "Hottest",
                      &process->path, words_ranked);
    if (shows_totals && gpu->idle_ms > 0)
        write_idle(screen, gpu);
    if (screen->all) {
        write_ranking(screen, "Pipelines", &process->pipelines, words_ranked);
        write_ranking(screen, "Labels", &process->labels, words_ranked);
        write_ranking(screen, "Waits", &process->waits, words_ranked);
    }
    vec_foreach (device, &gpu->devices) {
        terminal_label(screen->terminal, "Device");
        print(screen, "%s", words_device(screen->words, device));
        end_line(screen);
    }
}
