#include "export/report/diff_json.h"

#include "export/report/json.h"

#define SCHEMA 1

static void add_side(struct json_writer *json, const char *key, const struct side *side,
                     const char *name)
{
    json_begin_object(json, key);
    json_string(json, "input", name);
    json_string(json, "name",
                report_text(side->report, report_process(side->report, side->process)->name));
    json_uint(json, "frames", side->series->rows.count);
    json_uint(json, "first_frame", side->series->rows.items->frame->number);
    json_uint(json, "last_frame", vec_last(&side->series->rows)->frame->number);
    json_string(json, "bound", bound_name(side->process->verdict.bound));
    json_real(json, "freeze_ms", side->process->freeze.ms);
    json_uint(json, "outliers", side->outlier_count);
    json_end_object(json);
}

static void add_pair(struct json_writer *json, const double *ms)
{
    json_real(json, "a_ms", ms[0]);
    json_real(json, "b_ms", ms[1]);
}

static void add_metric(struct json_writer *json, const struct metric_change *metric)
{
    json_begin_object(json, metric->name);
    add_pair(json, metric->ms);
    json_real(json, "change_percent", metric_percent(metric));
    json_real(json, "noise_ms", metric->noise_ms);
    json_string(json, "result", trend_name(metric->trend));
    json_end_object(json);
}

static void add_cost(struct json_writer *json, const struct comparison *comparison,
                     const struct cost_change *cost)
{
    const struct report *report = comparison->sides[cost->side].report;

    json_begin_object(json, NULL);
    json_string(json, "cause", cause_name(cost->cause));
    json_string(json, "name", cost->item.name ? report_text(report, cost->item.name) : NULL);
    json_string(json, "on", report_executor_name(report, cost->item.executor));
    add_pair(json, cost->ms);
    json_end_object(json);
}

static void add_change(struct json_writer *json, struct words *words,
                       const struct main_change *change)
{
    if (!change->kind) {
        json_string(json, "change", NULL);
        return;
    }
    json_begin_object(json, "change");
    json_string(json, "side", change->side ? "b" : "a");
    json_string(json, "found_in", change->kind == CHANGE_IN_FRAMES ? "frames" : "hitches");
    json_real(json, "duration_ms", change->blame.ms);
    json_string(json, "text", words_hitch(words, &change->blame));
    report_json_add_blame(json, words, &change->blame);
    json_end_object(json);
}

static void add_hitches(struct json_writer *json, struct words *words,
                        const struct hitch_change *hitches)
{
    const struct hitch *worst = hitches->worst[1] ? hitches->worst[1] : hitches->worst[0];

    json_begin_object(json, NULL);
    json_string(json, "cause", cause_name(hitches->cause));
    json_string(json, "culprit", hitches->culprit);
    json_string(json, "owner", owner_name(worst->owner));
    json_real(json, "confidence", worst->confidence);
    json_string(json, "advice", words_advice(words, worst->advice));
    json_uint(json, "a_count", hitches->counts[0]);
    json_uint(json, "b_count", hitches->counts[1]);
    add_pair(json, hitches->extra_ms);
    json_string(json, "result", trend_name(hitches->trend));
    json_end_object(json);
}

void diff_json_write(FILE *out, const struct comparison *comparison, const char *const names[2])
{
    struct json_writer json = {.out = out, .indented_depth = 2};
    struct words words = {.report = comparison->sides[comparison->culprit.side].report};

    json_begin_object(&json, NULL);
    json_uint(&json, "schema", SCHEMA);
    json_string(&json, "result", trend_name(comparison->trend));
    json_real(&json, "regression_percent", comparison->regression_percent);
    add_side(&json, "a", &comparison->sides[0], names[0]);
    add_side(&json, "b", &comparison->sides[1], names[1]);
    json_begin_object(&json, "frame_time");
    for (size_t i = 0; i < METRIC_COUNT; i++)
        add_metric(&json, &comparison->metrics[i]);
    json_end_object(&json);
    add_change(&json, &words, &comparison->culprit);
    json_begin_array(&json, "costs");
    vec_foreach (cost, &comparison->costs)
        add_cost(&json, comparison, cost);
    json_end_array(&json);
    json_begin_array(&json, "hitches");
    vec_foreach (hitches, &comparison->hitches)
        add_hitches(&json, &words, hitches);
    json_end_array(&json);
    json_end_object(&json);
    words_finish(&words);
}
