#include "export/report/tasks.h"

#include "export/report/json_parts.h"
#include "util/alloc.h"
#include "util/text.h"

#define MOST_ROWS 10
#define ROW "  %9s %9s %9s %9s %9s "

/* Tasks are often far shorter than frames. */
static const char *time_words(struct words *words, double ms)
{
    return ms < 0.1 ? words_printf(words, "%.1f us", 1000 * ms)
                    : words_printf(words, "%s", words_ms(ms).text);
}

static void write_time(struct terminal *terminal, struct words *words, enum style style,
                       const struct task_time *time)
{
    terminal_print(terminal, style, ROW, text_count(time->count).text,
                   time_words(words, time->total_ms), time_words(words, time->self_ms),
                   time_words(words, task_mean_ms(time)), time_words(words, time->longest_ms));
    terminal_tab(terminal, 0);
}

/* The threads of a pool often share a name. */
static const char *thread_words(struct words *words, thread_id thread)
{
    return thread ? words_printf(words, "%s (%d)",
                                 words_executor(words, (struct executor){.thread = thread}),
                                 (int)words->report->timeline->threads.items[thread].tid)
                  : "no one thread";
}

static void write_task(struct terminal *terminal, struct words *words,
                       const struct task_total *task, bool all)
{
    write_time(terminal, words, STYLE_PLAIN, &task->time);
    terminal_print(terminal, STYLE_PLAIN, "%s",
                   words_name(words, report_text(words->report, task->name)));
    if (task->domain && task->domain != task->name)
        terminal_print(terminal, STYLE_DIM, " (%s)",
                       words_name(words, report_text(words->report, task->domain)));
    if (task->threads.count > 1)
        terminal_print(terminal, STYLE_PLAIN, " on %s threads",
                       text_count(task->threads.count).text);
    else if (task->threads.items->thread)
        terminal_print(
            terminal, STYLE_PLAIN, " on %s",
            words_executor(words, (struct executor){.thread = task->threads.items->thread}));
    if (task->unfinished_count)
        terminal_print(terminal, STYLE_PLAIN, "; %s unfinished",
                       text_count(task->unfinished_count).text);
    terminal_end_line(terminal);

    for (size_t i = 0; all && task->threads.count > 1 && i < task->threads.count; i++) {
        write_time(terminal, words, STYLE_DIM, &task->threads.items[i].time);
        terminal_print(terminal, STYLE_DIM, "  on %s",
                       thread_words(words, task->threads.items[i].thread));
        terminal_end_line(terminal);
    }
}

void tasks_write_text(struct terminal *terminal, struct words *words,
                      const struct process_report *process, bool all)
{
    const task_list *tasks = &process->tasks;
    size_t count = all ? tasks->count : MIN(tasks->count, MOST_ROWS);

    if (!count || (process->series.count && !all))
        return;
    terminal_print(terminal, STYLE_BOLD, "Tasks");
    terminal_end_line(terminal);
    terminal_print(terminal, STYLE_DIM, ROW " task", "count", "total", "self", "mean", "longest");
    terminal_end_line(terminal);
    for (size_t i = 0; i < count; i++)
        write_task(terminal, words, &tasks->items[i], all);
    if (count < tasks->count) {
        terminal_print(terminal, STYLE_DIM, "  and %s more, which --all lists",
                       text_count(tasks->count - count).text);
        terminal_end_line(terminal);
    }
    terminal_end_line(terminal);
}

static void add_time(struct json_writer *json, const struct task_time *time)
{
    json_uint(json, "count", time->count);
    json_real(json, "total_ms", time->total_ms);
    json_real(json, "self_ms", time->self_ms);
    json_real(json, "mean_ms", task_mean_ms(time));
    json_real(json, "longest_ms", time->longest_ms);
}

void tasks_add_json(struct json_writer *json, struct words *words, const task_list *tasks)
{
    json_begin_array(json, "tasks");
    vec_foreach (task, tasks) {
        json_begin_object(json, NULL);
        json_string(json, "name", report_text(words->report, task->name));
        json_string(json, "domain", task->domain ? report_text(words->report, task->domain) : NULL);
        add_time(json, &task->time);
        json_uint(json, "unfinished", task->unfinished_count);
        json_begin_array(json, "threads");
        vec_foreach (thread, &task->threads) {
            json_begin_object(json, NULL);
            json_add_executor(json, words, (struct executor){.thread = thread->thread});
            add_time(json, &thread->time);
            json_end_object(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}
