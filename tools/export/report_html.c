#include "export/report_html.h"

#include <inttypes.h>
#include <math.h>

#include "export/report_json.h"
#include "html/html_assets.inc"
#include "util/alloc.h"
#include "util/time.h"

/* The frames with a path and a flame graph: the slowest of them all, and the slowest hitches. This
 * keeps the file small enough to attach. */
#define MOST_FRAMES 1000
#define MOST_HITCHES 1000

/* Numbers the stacks and the names that the page uses, from 1 and from 0. */
struct page {
    struct json_writer json;
    struct report *report;
    struct timeline *timeline;
    VEC(stack_id) stacks;
    VEC(string_id) names;
    struct map stack_numbers, name_numbers;
};

static uint32_t name_number(struct page *page, string_id name)
{
    if (!map_get(&page->name_numbers, name, 0)) {
        vec_push(&page->names, name);
        map_put(&page->name_numbers, name, 0, (uint32_t)page->names.count);
    }
    return map_get(&page->name_numbers, name, 0) - 1;
}

static uint32_t stack_number(struct page *page, stack_id stack)
{
    if (stack && !map_get(&page->stack_numbers, stack, 0)) {
        vec_push(&page->stacks, stack);
        map_put(&page->stack_numbers, stack, 0, (uint32_t)page->stacks.count);
    }
    return map_get(&page->stack_numbers, stack, 0);
}

static void add_costs(struct page *page, struct found_frame frame)
{
    struct walker *walker = &page->report->walker;
    struct json_writer *json = &page->json;
    struct costs costs = {0};
    struct path path = {0};

    series_path(&path, walker, frame.series, frame.row,
                frame.hitch ? frame.hitch->measure : MEASURE_FRAME);
    vec_foreach (step, &path.steps)
        costs_add_step(&costs, walker, step, 1);

    json_begin_array(json, "costs");
    vec_foreach (cost, &costs.items) {
        if (cost->ns <= 0)
            continue;
        json_begin_array(json, NULL);
        json_string(json, NULL, cause_name(cost->cause));
        json_uint(json, NULL,
                  name_number(page, strtab_add(&page->timeline->strings,
                                               walker_place_name(walker, cost->place))));
        json_uint(json, NULL, stack_number(page, cost->stack));
        json_real(json, NULL, cost->ns / NS_PER_MS);
        json_end_array(json);
    }
    json_end_array(json);
    costs_finish(&costs);
    path_finish(&path);
}

/* The time of the `rank`th slowest frame, or slow frame. */
static double least_ms(const struct series *series, bool slow_only, size_t rank)
{
    number_list times = {0};

    vec_foreach (row, &series->rows) {
        if (frame_is_timed(row) && (row->slow || !slow_only))
            vec_push(&times, (double)row->ms[MEASURE_FRAME]);
    }
    numbers_sort(&times);

    double ms = times.count > rank ? times.items[times.count - rank - 1] : -1;
    vec_finish(&times);
    return ms;
}

static void add_details(struct page *page, const struct process_report *process,
                        const struct series *series)
{
    double frame_ms = least_ms(series, false, MOST_FRAMES);
    double hitch_ms = least_ms(series, true, MOST_HITCHES);

    json_begin_object(&page->json, "details");
    vec_foreach (row, &series->rows) {
        char index[24];
        if (!((double)row->ms[MEASURE_FRAME] > (row->slow ? hitch_ms : frame_ms)))
            continue;

        struct found_frame frame = report_frame(process, series, row);
        snprintf(index, sizeof(index), "%td", row - series->rows.items);
        json_begin_object(&page->json, index);
        report_json_add_path(&page->json, page->report, frame);
        add_costs(page, frame);
        json_end_object(&page->json);
    }
    json_end_object(&page->json);
}

static void add_frames(struct page *page, const struct process_report *process)
{
    static const struct series no_series;
    const struct series *series = process->series.count ? process->series.items : &no_series;
    struct json_writer *json = &page->json;

    json_begin_object(json, NULL);
    json_begin_array(json, "numbers");
    vec_foreach (row, &series->rows)
        json_uint(json, NULL, row->frame->number);
    json_end_array(json);
    json_begin_array(json, "ms");
    vec_foreach (row, &series->rows)
        json_real(json, NULL, (double)row->ms[MEASURE_FRAME]);
    json_end_array(json);
    json_begin_array(json, "hitches");
    vec_foreach (hitch, &process->hitches) {
        if (hitch->series != series)
            continue;
        json_begin_array(json, NULL);
        json_int(json, NULL, hitch->row - series->rows.items);
        json_int(json, NULL, hitch - process->hitches.items);
        json_end_array(json);
    }
    json_end_array(json);
    add_details(page, process, series);
    json_end_object(json);
}

static void add_stacks(struct page *page)
{
    const struct profile *profile = &page->timeline->profile;
    struct json_writer *json = &page->json;

    /* The list grows by the callers as it is written. */
    json_begin_array(json, "stacks");
    for (size_t i = 0; i < page->stacks.count; i++) {
        stack_id stack = page->stacks.items[i];
        json_begin_array(json, NULL);
        json_uint(json, NULL, stack_number(page, profile_caller(profile, stack)));
        json_uint(json, NULL, name_number(page, profile_frame(profile, stack)->name));
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "names");
    vec_foreach (name, &page->names)
        json_string(json, NULL, report_text(page->report, *name));
    json_end_array(json);
}

static void write_data(FILE *out, struct report *report)
{
    struct page page = {
        .json = {.out = out, .in_html = true},
        .report = report,
        .timeline = report->walker.lookup.timeline,
    };

    json_begin_object(&page.json, NULL);
    report_json_add(&page.json, "report", report, false);
    json_begin_array(&page.json, "frames");
    vec_foreach (process, &report->processes)
        add_frames(&page, process);
    json_end_array(&page.json);
    add_stacks(&page);
    json_end_object(&page.json);

    vec_finish(&page.stacks);
    vec_finish(&page.names);
    map_finish(&page.stack_numbers);
    map_finish(&page.name_numbers);
}

void report_html_write(FILE *out, struct report *report)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<title>qprof</title>\n<style>\n%s</style>\n%s"
            "<script id=\"data\" type=\"application/json\">\n",
            page_style, page_body);
    write_data(out, report);
    fprintf(out, "</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</html>\n", page_library,
            page_script);
}
