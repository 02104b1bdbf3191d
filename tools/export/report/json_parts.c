#include "export/report/json_parts.h"

#include "util/alloc.h"

#define MOST_RANKED 20

void json_add_executor(struct json_writer *json, struct words *words, struct executor executor)
{
    struct executor thread = {.thread = executor.thread}, queue = {.queue = executor.queue};

    json_string(json, "thread",
                executor.thread ? report_executor_name(words->report, thread) : NULL);
    if (executor.thread)
        json_int(json, "tid", words->report->timeline->threads.items[executor.thread].tid);
    else
        json_null(json, "tid");
    json_string(json, "queue", executor.queue ? report_executor_name(words->report, queue) : NULL);
}

void json_add_ranking(struct json_writer *json, const char *key, struct words *words,
                      const struct ranking *ranking)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < MIN(ranking->items.count, MOST_RANKED); i++) {
        const struct ranked *item = &ranking->items.items[i];

        json_begin_object(json, NULL);
        json_string(json, "name", item->name ? report_text(words->report, item->name) : NULL);
        json_add_executor(json, words, item->executor);
        json_real(json, "total_ms", item->ms);
        if (item->count) {
            json_uint(json, "count", item->count);
            json_real(json, "longest_ms", item->longest_ms);
        } else {
            json_string(json, "cause", cause_name(item->cause));
        }
        json_end_object(json);
    }
    json_end_array(json);
}

void json_add_caveat(struct json_writer *json, const struct caveat *caveat)
{
    json_begin_object(json, NULL);
    json_string(json, "id", caveat->id);
    json_string(json, "what", caveat->what);
    json_string(json, "remedy", caveat->remedy);
    json_end_object(json);
}
