#include "export/report/html.h"

#include <inttypes.h>
#include <math.h>

#include "export/report/json.h"
#include "report/page/html_assets.inc"
#include "util/alloc.h"
#include "util/time.h"

/* Numbers the stacks and the names that the page uses, from 1. */
struct page {
    struct json_writer json;
    struct words *words;
    VEC(stack_id) stacks;
    struct strtab names;
    struct map stack_numbers;
};

static uint32_t stack_number(struct page *page, stack_id stack)
{
    if (stack && !map_get(&page->stack_numbers, stack, 0)) {
        vec_push(&page->stacks, stack);
        map_put(&page->stack_numbers, stack, 0, (uint32_t)page->stacks.count);
    }
    return map_get(&page->stack_numbers, stack, 0);
}

static void add_costs(struct page *page, const struct costs *costs)
{
    struct json_writer *json = &page->json;

    json_begin_array(json, "costs");
    vec_foreach (cost, &costs->items) {
        if (cost->ns <= 0)
            continue;
        json_begin_array(json, NULL);
        json_string(json, NULL, cause_name(cost->cause));
        json_uint(
            json, NULL,
            strtab_add(&page->names, report_executor_name(page->words->report, cost->executor)));
        json_uint(json, NULL, stack_number(page, cost->stack));
        json_real(json, NULL, cost->ns / NS_PER_MS);
        json_end_array(json);
    }
    json_end_array(json);
}

static void add_details(struct page *page, const struct series *series)
{
    json_begin_object(&page->json, "details");
    vec_foreach (row, &series->rows) {
        char index[24];
        if (!row->detail)
            continue;

        snprintf(index, sizeof(index), "%td", row - series->rows.items);
        json_begin_object(&page->json, index);
        report_json_add_path(&page->json, page->words, row, &row->detail->path);
        add_costs(page, &row->detail->costs);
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
    add_details(page, series);
    json_end_object(json);
}

static void add_stacks(struct page *page)
{
    const struct profile *profile = &page->words->report->stacks;
    struct json_writer *json = &page->json;

    /* The list grows by the callers as it is written. */
    json_begin_array(json, "stacks");
    for (size_t i = 0; i < page->stacks.count; i++) {
        stack_id stack = page->stacks.items[i];
        json_begin_array(json, NULL);
        json_uint(json, NULL, stack_number(page, profile_caller(profile, stack)));
        json_uint(json, NULL,
                  strtab_add(&page->names, report_function(page->words->report, stack)));
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "names");
    for (string_id name = 0; name <= page->names.strings.count; name++)
        json_string(json, NULL, strtab_get(&page->names, name));
    json_end_array(json);
}

static void write_data(FILE *out, struct words *words)
{
    struct page page = {
        .json = {.out = out, .in_html = true},
        .words = words,
    };

    json_begin_object(&page.json, NULL);
    report_json_add(&page.json, "report", words, false);
    json_begin_array(&page.json, "frames");
    vec_foreach (process, &words->report->processes)
        add_frames(&page, process);
    json_end_array(&page.json);
    add_stacks(&page);
    json_end_object(&page.json);

    vec_finish(&page.stacks);
    strtab_finish(&page.names);
    map_finish(&page.stack_numbers);
}

void report_html_write(FILE *out, const struct report *report)
{
    struct words words = {.report = report};
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<title>qprof</title>\n<style>\n%s</style>\n%s"
            "<script id=\"data\" type=\"application/json\">\n",
            page_style, page_body);
    write_data(out, &words);
    fprintf(out, "</script>\n<script>\n%s</script>\n<script>\n%s</script>\n</html>\n", page_library,
            page_script);
    words_finish(&words);
}
