#include <string.h>

#include "analysis/analyse.h"
#include "analysis/details.h"
#include "analysis/gains/gains.h"
#include "analysis/jit/summary.h"
#include "analysis/overview/overview.h"
#include "export/chrome/chrome_json.h"
#include "export/jit/json.h"
#include "export/jit/text.h"
#include "export/perfetto/perfetto.h"
#include "export/report/csv.h"
#include "export/report/frame_text.h"
#include "export/report/html.h"
#include "export/report/json.h"
#include "export/report/text.h"
#include "export/trace/findings.h"
#include "fuzz.h"
#include "import/import.h"
#include "import/sideband/reader.h"
#include "import/sources.h"
#include "util/text.h"

/* Not assert(), which a release build leaves out. */
#define CHECK(condition) ((condition) ? (void)0 : abort())

struct output {
    FILE *stream;
    char *text;
    size_t size;
};

static FILE *begin(struct output *output)
{
    output->stream = open_memstream(&output->text, &output->size);
    CHECK(output->stream);
    return output->stream;
}

static void end(struct output *output, void (*check)(const struct output *output))
{
    CHECK(!fclose(output->stream));
    if (check)
        check(output);
    free(output->text);
}

static void check_terminal(const struct output *output)
{
    for (size_t at = 0, size; at < output->size; at += size) {
        size = text_char_size(output->text + at);
        CHECK(size && ((uint8_t)output->text[at] >= ' ' || output->text[at] == '\n'));
    }
}

static void check_json(const struct output *output)
{
    CHECK(fuzz_is_json(output->text, output->size));
}

static void check_timeline(const struct timeline *timeline)
{
    for (slice_id id = 1; id < timeline->slices.count; id++) {
        const struct slice *slice = &timeline->slices.items[id];
        CHECK(slice->begin_ns >= 0 && slice->end_ns >= slice->begin_ns);
        CHECK(slice->track && slice->track < timeline->tracks.count);
        CHECK(slice->first_arg + slice->arg_count <= timeline->args.count);
    }
    vec_foreach (edge, &timeline->edges)
        CHECK(edge->from < timeline->slices.count && edge->to < timeline->slices.count);
}

static void write_jit(struct timeline *timeline)
{
    jit_summary_list summaries = jit_summarise(timeline);
    struct output out;

    begin(&out);
    vec_foreach (summary, &summaries)
        jit_text_write(out.stream, &timeline->jit, summary, &(struct jit_text_options){20, true});
    end(&out, check_terminal);
    jit_summaries_list(&summaries, &timeline->jit, "*", SIZE_MAX);
    jit_json_write(begin(&out), &timeline->jit, &summaries, true);
    end(&out, check_json);
    jit_summaries_finish(&summaries);
}

static void write_report(struct analysis *analysis)
{
    const struct report *report = analysis->report;
    struct found_frame frame = report_find_frame(report, 1);
    struct overview overview;
    struct output out;

    gains_find(analysis);
    analysis_explain_idle(analysis);
    if (frame.row)
        details_add(analysis, frame);
    report_text_write(begin(&out), report, true);
    if (frame.row)
        frame_text_write(out.stream, report, frame);
    end(&out, check_terminal);
    report_json_write(begin(&out), report);
    end(&out, check_json);
    report_csv_write(begin(&out), report);
    overview_init(&overview, analysis, frame);
    report_html_write(out.stream, &overview, (struct page_inputs){"cap", 1});
    overview_finish(&overview);
    end(&out, NULL);
}

static void write_all(struct timeline *timeline)
{
    struct wait_graph graph;
    struct analysis analysis;
    struct report report;
    struct output out;

    write_jit(timeline);
    wait_graph_init(&graph, timeline);
    analysis_init(&analysis, &graph, WHOLE_SCOPE, &report);
    analysis_run(&analysis);
    write_report(&analysis);
    details_add_paths(&analysis);
    analysis_finish(&analysis);
    wait_graph_finish(&graph);
    findings_show(timeline, &report);
    check_timeline(timeline);
    perfetto_export(timeline, begin(&out));
    end(&out, NULL);
    chrome_json_export(timeline, begin(&out));
    end(&out, check_json);
    report_finish(&report);
}

static void read_middle(const struct sources *sources, struct span extent)
{
    int64_t third_ns = (extent.end_ns - extent.begin_ns) / 3;
    struct timeline part;

    timeline_init(&part);
    part.is_excerpt = true;
    vec_push(&part.excerpt, (struct span){extent.begin_ns + third_ns, extent.end_ns - third_ns});
    if (import_sources(&part, sources, &(struct import_options){0}))
        write_all(&part);
    timeline_finish(&part);
}

void fuzz_import(const struct fuzz_input *input, const uint8_t *data, size_t size)
{
    struct sources sources = {0};
    struct timeline timeline;

    timeline_init(&timeline);
    if (size && sources_add_bytes(&sources, input->name, data, size) &&
        (!input->reader || sources.list.items->reader == input->reader)) {
        if (input->companion && size % 2)
            CHECK(sources_add(&sources, input->companion));
        if (import_sources(&timeline, &sources, &(struct import_options){0}))
            write_all(&timeline);
        if (input->reader == &sideband_reader)
            read_middle(&sources, timeline_extent(&timeline));
    }
    timeline_finish(&timeline);
    sources_finish(&sources);
}
