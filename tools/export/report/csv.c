#include "export/report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/text.h"

/* An apostrophe keeps a spreadsheet from running a name as a formula. */
static void add_text(FILE *out, const char *text)
{
    char *plain;
    size_t size;

    putc(',', out);
    FILE *memory = *text ? open_memstream(&plain, &size) : NULL;
    if (!memory)
        return;
    text_print_terminal(memory, text);
    fclose(memory);

    const char *first = plain + strspn(plain, " ");
    fputs(*first && strchr("=+-@", *first) ? "\"'" : "\"", out);
    for (const char *at = plain; *at; at++) {
        if (*at == '"')
            putc('"', out);
        putc(*at, out);
    }
    putc('"', out);
    free(plain);
}

static void add_ms(FILE *out, float ms)
{
    putc(',', out);
    if (!isnan(ms))
        fprintf(out, "%.3f", (double)ms);
}

static void write_header(FILE *out)
{
    fputs("pid,process,series,frame,start_ns,duration_ms,usual_ms,display_ms,latency_ms", out);
    for (enum split_part part = 0; part < SPLIT_COUNT; part++)
        fprintf(out, ",%s", split_part_name(part));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        fprintf(out, ",path_%s_ms", cause_name(cause));
    fputs(",hitch,cause,thread,culprit,loading\n", out);
}

static void write_row(FILE *out, const struct report *report, struct found_frame frame)
{
    const struct process *process = report_process(report, frame.process);
    const struct track *track = &report->timeline->tracks.items[frame.series->track];
    const struct frame_row *row = frame.row;

    fprintf(out, "%d", (int)process->pid);
    add_text(out, report_text(report, process->name));
    add_text(out, report_text(report, track->name));
    fprintf(out, ",%" PRIu64 ",%" PRId64, row->frame->number, row->begin_ns);
    add_ms(out, row->ms[MEASURE_FRAME]);
    add_ms(out, row->usual_ms[MEASURE_FRAME]);
    add_ms(out, row->ms[MEASURE_DISPLAY]);
    add_ms(out, row->ms[MEASURE_LATENCY]);
    for (enum split_part part = 0; part < SPLIT_COUNT; part++)
        add_ms(out, row->split_ms[part]);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_ms(out, frame_has_path(row) ? row->cause_ms[cause] : NAN);
    if (frame.hitch) {
        fprintf(out, ",1,%s", cause_name(frame.hitch->cause));
        add_text(out, report_executor_name(report, frame.hitch->executor));
        add_text(out, frame.hitch->culprit);
    }
    fprintf(out, "%s,%d\n", frame.hitch ? "" : ",0,,,", row->is_loading);
}

void report_csv_write(FILE *out, const struct report *report)
{
    write_header(out);
    vec_foreach (process, &report->processes) {
        vec_foreach (series, &process->series) {
            vec_foreach (row, &series->rows)
                write_row(out, report, report_frame(process, series, row));
        }
    }
}
