#include "export/report/finding_json.h"

#include <math.h>

#include "export/report/finding_words.h"
#include "export/report/json_parts.h"

static void add_gain(struct json_writer *json, const char *key, struct words *words,
                     const struct gain *gain)
{
    if (!gain) {
        json_null(json, key);
        return;
    }

    const char *limit = gain->then_pacer ? pacer_name(gain->then_pacer)
                                         : report_executor_name(words->report, gain->then_executor);
    json_begin_object(json, key);
    json_string(json, "culprit", gain->culprit);
    json_string(json, "cause", cause_name(gain->cause));
    json_string(json, "text", words_gain(words, gain));
    json_real(json, "before_ms", gain->before_ms);
    json_real(json, "after_ms", gain->after_ms);
    json_real(json, "p50_ms", gain->p50_ms);
    json_real(json, "p99_ms", gain->p99_ms);
    json_string(json, "then_bound_by", *limit ? limit : NULL);
    json_bool(json, "inferred", gain->inferred);
    json_bool(json, "may_be_capped", gain->may_be_capped);
    json_end_object(json);
}

static void add_finding(struct json_writer *json, struct words *words,
                        const struct process_report *process, const struct finding *finding)
{
    const struct hitch *blame = &finding->blame;

    json_begin_object(json, NULL);
    json_string(json, "kind", finding_kind_name(finding->kind));
    json_string(json, "title", words_finding_title(words, process, finding));
    json_string(json, "text", words_finding_cause(words, process, finding));
    json_real(json, "impact_ms", finding->impact_ms);
    json_real(json, "lost_ms", finding->lost_ms);
    json_uint(json, "count", finding->count);
    json_string(json, "cause", cause_name(blame->cause));
    json_string(json, "culprit", blame->culprit);
    json_add_executor(json, words, blame->executor);
    json_string(json, "owner", owner_name(blame->owner));
    json_string(json, "owner_text", words_owner(blame->owner));
    json_real(json, "confidence", blame->confidence);
    json_string(json, "confidence_text", words_confidence(blame->confidence));
    json_string(json, "advice", words_advice(words, blame->advice));
    json_string(json, "player", blame->advice ? blame->advice->player : NULL);
    json_string(json, "developer", blame->advice ? blame->advice->developer : NULL);
    json_string(json, "series", blame->series ? words_series(words, blame->series) : NULL);
    json_begin_array(json, "frames");
    vec_foreach (row, &finding->rows)
        json_uint(json, NULL, (*row)->frame->number);
    json_end_array(json);
    json_begin_array(json, "caveats");
    vec_foreach (caveat, &finding->caveats)
        json_add_caveat(json, caveat);
    json_end_array(json);
    add_gain(json, "gain", words, report_finding_gain(process, finding));
    json_end_object(json);
}

static void add_load(struct json_writer *json, const char *key, struct words *words,
                     const struct load *load)
{
    json_begin_object(json, key);
    json_string(json, "place", load_place_name(load->place));
    json_string(json, "title", words_load_title(words, load));
    json_string(json, "text", words_load_cause(words, load));
    json_int(json, "start_ns", load->begin_ns);
    json_real(json, "duration_ms", load_ms(load));
    if (load->first_row) {
        json_uint(json, "first_frame", load->first_row->frame->number);
        json_uint(json, "last_frame", load->last_row->frame->number);
        json_real(json, "longest_ms", load->longest_ms);
    }
    json_begin_array(json, "owners");
    vec_foreach (part, &load->owners) {
        json_begin_object(json, NULL);
        json_string(json, "owner", owner_name(part->owner));
        json_string(json, "text", words_owner(part->owner));
        json_real(json, "total_ms", part->ms);
        json_add_ranking(json, "critical", words, &part->functions);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_startup(struct json_writer *json, struct words *words, const load_list *loads)
{
    const struct load *launch =
        loads->count && loads->items->place == LOAD_LAUNCH ? loads->items : NULL;

    json_begin_object(json, "startup");
    json_real(json, "first_frame_ms", launch ? load_ms(launch) : (double)NAN);
    if (launch)
        add_load(json, "launch", words, launch);
    else
        json_null(json, "launch");
    json_begin_array(json, "loading");
    vec_foreach (load, loads) {
        if (load != launch)
            add_load(json, NULL, words, load);
    }
    json_end_array(json);
    json_end_object(json);
}

void finding_json_add(struct json_writer *json, struct words *words,
                      const struct process_report *process)
{
    json_begin_array(json, "findings");
    vec_foreach (finding, &process->findings)
        add_finding(json, words, process, finding);
    json_end_array(json);
    json_begin_array(json, "gains");
    vec_foreach (gain, &process->gains) {
        const struct gain *first = process->gains.items;

        /* Several findings can have one culprit, and each carries its own gain. */
        while (strcmp(first->culprit, gain->culprit) != 0)
            first++;
        if (first == gain)
            add_gain(json, NULL, words, gain);
    }
    json_end_array(json);
    add_startup(json, words, &process->loads);
}
