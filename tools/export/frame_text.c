#include "export/frame_text.h"

#include <inttypes.h>

#include "analysis/legs.h"
#include "export/report_text.h"
#include "export/words.h"
#include "util/time.h"

static void write_path(struct terminal *terminal, struct report *report, struct found_frame frame)
{
    leg_list legs = {0};

    legs_of_frame(&legs, &report->walker, frame.series, frame.row,
                  frame.hitch ? frame.hitch->measure : MEASURE_FRAME);
    terminal_print(terminal, STYLE_BOLD, "Critical path");
    terminal_print(terminal, STYLE_PLAIN, ", in ms from the frame's start");
    terminal_end_line(terminal);
    vec_foreach (leg, &legs) {
        terminal_print(terminal, STYLE_PLAIN, "%10.2f %9s  %-9s",
                       (double)(leg->begin_ns - frame.row->begin_ns) / NS_PER_MS,
                       words_ms((double)(leg->end_ns - leg->begin_ns) / NS_PER_MS).text,
                       cause_name(leg->cause));
        terminal_tab(terminal, 0);
        terminal_print(terminal, STYLE_PLAIN, "%s on %s%s", words_name(report, leg->activity),
                       words_place(report, leg->place), leg->inferred ? " (inferred)" : "");
        terminal_end_line(terminal);
    }
    vec_finish(&legs);
}

static void write_stack(struct terminal *terminal, const struct report *report, stack_id stack)
{
    const struct profile *profile = &report->walker.lookup.timeline->profile;

    terminal_print(terminal, STYLE_BOLD, "Stack");
    terminal_print(terminal, STYLE_PLAIN, ", innermost first");
    terminal_end_line(terminal);
    for (; stack; stack = profile_caller(profile, stack)) {
        const struct stack_frame *frame = profile_frame(profile, stack);

        terminal_tab(terminal, 2);
        terminal_print(terminal, STYLE_PLAIN, "%s", report_text(report, frame->name));
        if (frame->file)
            terminal_print(terminal, STYLE_DIM, "  %s:%" PRIu32, report_text(report, frame->file),
                           frame->line);
        terminal_end_line(terminal);
    }
}

void frame_text_write(FILE *out, struct report *report, struct found_frame frame)
{
    struct terminal terminal = terminal_for(out);
    const struct frame_row *row = frame.row;

    if (frame.hitch) {
        report_text_write_hitch(&terminal, report, frame.hitch);
    } else if (frame_is_timed(row)) {
        fprintf(out, "frame %" PRIu64 " took %s (usual %s), and is no hitch\n", row->frame->number,
                words_ms((double)row->ms[MEASURE_FRAME]).text,
                words_ms((double)row->usual_ms[MEASURE_FRAME]).text);
    } else {
        fprintf(out, "frame %" PRIu64 " has no length: the capture holds no present before it\n",
                row->frame->number);
        return;
    }
    write_path(&terminal, report, frame);
    if (frame.hitch && frame.hitch->stack)
        write_stack(&terminal, report, frame.hitch->stack);
}
