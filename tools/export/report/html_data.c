#include "export/report/html_data.h"

#include <math.h>

#include "export/report/finding_words.h"
#include "export/report/json.h"
#include "util/alloc.h"
#include "util/time.h"

#define NS_PER_US 1000

/* Numbers the stacks and the names that the page uses, from 1. */
struct page {
    struct json_writer json;
    struct words words;
    const struct overview *overview;
    const struct report *report;
    VEC(stack_id) stacks;
    struct strtab names;
    struct map stack_numbers;
};

static int64_t time_us(const struct page *page, int64_t time_ns)
{
    return (time_ns - page->overview->origin_ns) / NS_PER_US;
}

static void add_name(struct page *page, const char *name)
{
    json_uint(&page->json, NULL, name ? strtab_add(&page->names, name) : 0);
}

static void add_stack(struct page *page, stack_id stack)
{
    if (stack && !map_get(&page->stack_numbers, stack, 0)) {
        vec_push(&page->stacks, stack);
        map_put(&page->stack_numbers, stack, 0, (uint32_t)page->stacks.count);
    }
    json_uint(&page->json, NULL, map_get(&page->stack_numbers, stack, 0));
}

/* From `base_ns`, and then the length. */
static void add_span(struct page *page, int64_t base_ns, int64_t begin_ns, int64_t end_ns)
{
    json_int(&page->json, NULL, time_us(page, begin_ns) - time_us(page, base_ns));
    json_int(&page->json, NULL, time_us(page, end_ns) - time_us(page, begin_ns));
}

static void add_window(struct page *page, const char *key, struct span window, int64_t base_ns)
{
    json_begin_array(&page->json, key);
    if (window.end_ns)
        add_span(page, base_ns, window.begin_ns, window.end_ns);
    json_end_array(&page->json);
}

static void add_costs(struct page *page, const char *key, const struct costs *costs)
{
    json_begin_array(&page->json, key);
    vec_foreach (cost, &costs->items) {
        if (fabs(cost->ns) < NS_PER_US)
            continue;
        add_name(page, cause_name(cost->cause));
        add_name(page, report_executor_name(page->report, cost->executor));
        add_stack(page, cost->stack);
        json_int(&page->json, NULL, llround(cost->ns / NS_PER_US));
    }
    json_end_array(&page->json);
}

static void add_lane(struct page *page, const struct closeup *closeup, const struct lane *lane)
{
    static const char *const states[] = {
#define X(id, name) name,
        LANE_STATES(X)
#undef X
    };

    json_begin_array(&page->json, NULL);
    add_name(page, report_executor_name(page->report, lane->executor));
    json_int(&page->json, NULL, page->report->timeline->threads.items[lane->executor.thread].tid);
    vec_foreach (span, &lane->spans) {
        add_span(page, closeup->row->begin_ns, span->begin_ns, span->end_ns);
        add_name(page, states[span->state]);
        add_name(page, report_text(page->report, span->name));
    }
    json_end_array(&page->json);
}

static void add_segment(struct page *page, const struct closeup *closeup,
                        const struct segment *segment)
{
    size_t lane = 0;

    while (!executor_equals(closeup->lanes.items[lane].executor, segment->executor))
        lane++;
    add_span(page, closeup->row->begin_ns, segment->begin_ns, segment->end_ns);
    json_uint(&page->json, NULL, lane);
    add_name(page, cause_name(segment->cause));
    add_name(page, segment->activity);
    json_uint(&page->json, NULL, segment->inferred);
}

static void add_closeup(struct page *page, const struct series *series,
                        const struct closeup *closeup)
{
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_int(json, "row", closeup->row - series->rows.items);
    json_real(json, "usual_ms", (double)closeup->row->usual_ms[MEASURE_FRAME]);
    add_window(page, "window", closeup->window, closeup->row->begin_ns);
    json_begin_array(json, "lanes");
    vec_foreach (lane, &closeup->lanes)
        add_lane(page, closeup, lane);
    json_end_array(json);
    json_uint(json, "left_out", closeup->lanes_left_out);
    json_begin_array(json, "path");
    vec_foreach (segment, &closeup->path)
        add_segment(page, closeup, segment);
    json_end_array(json);
    add_costs(page, "costs", &closeup->costs);
    json_end_object(json);
}

enum row_flag {
    ROW_UNTIMED = 1 << 0,
    ROW_LOADING = 1 << 1,
    ROW_WITHOUT_PATH = 1 << 2,
};

static unsigned flags_of(const struct frame_row *row)
{
    return (frame_is_timed(row) ? 0 : ROW_UNTIMED) | (row->is_loading ? ROW_LOADING : 0) |
           (frame_has_path(row) ? 0 : ROW_WITHOUT_PATH);
}

/* A run is frames that follow each other in number and in time, and have the same flags. */
static void add_rows(struct page *page, const row_list *rows)
{
    struct json_writer *json = &page->json;

    json_begin_array(json, "runs");
    vec_foreach (row, rows) {
        if (row > rows->items && row->frame->number == row[-1].frame->number + 1 &&
            row->begin_ns == row[-1].end_ns && flags_of(row) == flags_of(row - 1))
            continue;
        json_int(json, NULL, row - rows->items);
        json_uint(json, NULL, row->frame->number);
        json_int(json, NULL, time_us(page, row->begin_ns));
        json_uint(json, NULL, flags_of(row));
    }
    json_end_array(json);
    json_begin_array(json, "lengths");
    vec_foreach (row, rows)
        json_int(json, NULL, time_us(page, row->end_ns) - time_us(page, row->begin_ns));
    json_end_array(json);
}

/* 0 stands for unknown. */
static void add_measure(struct page *page, const char *key, const struct series *series,
                        enum measure measure)
{
    json_begin_array(&page->json, key);
    for (size_t i = 0; series->measures[measure].count && i < series->rows.count; i++) {
        double ms = (double)series->rows.items[i].ms[measure];
        json_int(&page->json, NULL, isnan(ms) ? 0 : llround(1000 * ms));
    }
    json_end_array(&page->json);
}

static void add_hitch(struct page *page, const struct hitch *hitch, size_t group)
{
    struct words *words = &page->words;

    json_int(&page->json, NULL, hitch->row - hitch->series->rows.items);
    json_uint(&page->json, NULL, group);
    json_uint(&page->json, NULL, hitch->measure);
    json_real(&page->json, NULL, hitch->ms);
    json_real(&page->json, NULL, hitch->usual_ms);
    json_uint(&page->json, NULL, hitch_is_freeze(hitch));
    add_name(page, cause_name(hitch->cause));
    add_name(page, hitch->culprit);
    add_name(page, words_hitch(words, hitch));
    add_name(page, words_owner(hitch->owner));
    add_name(page, words_confidence(hitch->confidence));
    add_name(page, hitch->advice ? hitch->advice->player : NULL);
    add_name(page, hitch->advice ? hitch->advice->developer : NULL);
    add_name(page, hitch->unnamed.module);
    add_name(page, hitch->unnamed.remedy);
}

static void add_series(struct page *page, const struct process_report *process,
                       const struct series_overview *overview)
{
    const struct series *series = overview->series;
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_string(json, "name", words_series(&page->words, series));
    add_rows(page, &series->rows);
    add_measure(page, "display", series, MEASURE_DISPLAY);
    add_measure(page, "latency", series, MEASURE_LATENCY);
    json_begin_array(json, "hitches");
    vec_foreach (group, &process->groups) {
        vec_foreach (hitch, &group->hitches) {
            if ((*hitch)->series == series)
                add_hitch(page, *hitch, (size_t)(group - process->groups.items));
        }
    }
    json_end_array(json);
    json_begin_array(json, "buckets");
    vec_foreach (bucket, &overview->buckets) {
        json_uint(json, NULL, bucket->row_count);
        json_uint(json, NULL, bucket->path_count);
        add_costs(page, NULL, &bucket->costs);
    }
    json_end_array(json);
    json_begin_array(json, "closeups");
    vec_foreach (closeup, &overview->closeups)
        add_closeup(page, series, closeup);
    json_end_array(json);
    json_end_object(json);
}

static void add_counter(struct page *page, const struct counter_means *means)
{
    const struct counter *counter = means->counter;
    const struct track *tracks = page->report->timeline->tracks.items;
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_string(json, "name", report_text(page->report, counter->name));
    json_string(json, "of", report_text(page->report, tracks[tracks[counter->track].parent].name));
    json_string(json, "unit", report_text(page->report, counter->unit));
    json_bool(json, "is_rate", counter->kind == COUNTER_TOTAL);
    json_bool(json, "is_machine", !counter->process);
    json_begin_array(json, "values");
    /* Decimals of a large number would be bytes for nothing. */
    vec_foreach (value, &means->values)
        json_real(json, NULL, fabs(*value) >= 100 ? round(*value) : *value);
    json_end_array(json);
    json_end_object(json);
}

/* The index of the series, and that of the row in it. */
static void add_place(struct page *page, const struct process_report *process,
                      const struct frame_row *row)
{
    vec_foreach (series, &process->series) {
        if (series_has_row(series, row)) {
            json_int(&page->json, NULL, series - process->series.items);
            json_int(&page->json, NULL, row - series->rows.items);
        }
    }
}

static void add_finding(struct page *page, const struct process_report *process,
                        const struct finding *finding)
{
    const struct gain *gain = report_finding_gain(process, finding);
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_bool(json, "is_ranked", finding_is_ranked(finding));
    json_string(json, "gain", gain ? words_finding_gain(&page->words, finding, gain) : NULL);
    if (finding->slowdown)
        json_int(json, "slowdown", finding->slowdown - process->slowdowns.items);
    json_begin_array(json, "places");
    vec_foreach (row, &finding->rows)
        add_place(page, process, *row);
    json_end_array(json);
    json_end_object(json);
}

static void add_process(struct page *page, const struct process_overview *overview)
{
    const struct process_report *process = overview->process;
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_string(json, "summary", process->series.count ? words_counts(&page->words, process) : "");
    add_window(page, "window", overview->window, page->overview->origin_ns);
    add_window(page, "freeze", overview->freeze, page->overview->origin_ns);
    json_begin_array(json, "opening");
    add_place(page, process, page->overview->opening.row);
    json_end_array(json);
    json_begin_array(json, "findings");
    vec_foreach (finding, &process->findings)
        add_finding(page, process, finding);
    json_end_array(json);
    json_begin_array(json, "series");
    vec_foreach (series, &overview->series)
        add_series(page, process, series);
    json_end_array(json);
    json_begin_array(json, "counters");
    vec_foreach (means, &overview->counters)
        add_counter(page, means);
    json_end_array(json);
    json_end_object(json);
}

static void add_tables(struct page *page)
{
    struct json_writer *json = &page->json;

    /* The list grows by the callers as it is written. */
    json_begin_array(json, "stacks");
    for (size_t i = 0; i < page->stacks.count; i++) {
        stack_id stack = page->stacks.items[i];
        add_stack(page, profile_caller(&page->report->stacks, stack));
        add_name(page, report_function(page->report, stack));
    }
    json_end_array(json);
    json_begin_array(json, "names");
    for (string_id name = 0; name <= page->names.strings.count; name++)
        json_string(json, NULL, strtab_get(&page->names, name));
    json_end_array(json);
}

void html_data_write(FILE *out, const struct overview *overview, struct page_inputs inputs)
{
    struct page page = {
        .json = {.out = out, .in_html = true},
        .words = {.report = overview->report},
        .overview = overview,
        .report = overview->report,
    };

    json_begin_object(&page.json, NULL);
    report_json_add(&page.json, "report", &page.words, false);
    json_string(&page.json, "capture", inputs.words);
    json_bool(&page.json, "is_one_input", inputs.count == 1);
    json_bool(&page.json, "is_excerpt", page.report->timeline->is_excerpt);
    json_string(&page.json, "empty_title", words_title(&page.words, NULL));
    json_begin_array(&page.json, "bears_on_verdict");
    vec_foreach (caveat, &page.report->caveats)
        json_bool(&page.json, NULL, caveat->bears_on_verdict);
    json_end_array(&page.json);
    json_begin_array(&page.json, "processes");
    vec_foreach (process, &overview->processes)
        add_process(&page, process);
    json_end_array(&page.json);
    add_tables(&page);
    json_end_object(&page.json);

    vec_finish(&page.stacks);
    strtab_finish(&page.names);
    map_finish(&page.stack_numbers);
    words_finish(&page.words);
}
