#include "export/report/frame_text.h"

#include <inttypes.h>

#include "export/report/list_text.h"
#include "export/report/words.h"
#include "report/report.h"
#include "util/time.h"

static void write_path(struct terminal *terminal, struct words *words, struct found_frame frame)
{
    terminal_print(terminal, STYLE_BOLD, "Critical path");
    terminal_print(terminal, STYLE_PLAIN, ", in ms from the frame's start");
    terminal_end_line(terminal);
    vec_foreach (segment, &frame.row->detail->path) {
        if ((double)(segment->end_ns - segment->begin_ns) / NS_PER_MS < LEAST_SHOWN_MS)
            continue;

        terminal_print(terminal, STYLE_PLAIN, "%10.2f %9s  %-9s",
                       (double)(segment->begin_ns - frame.row->begin_ns) / NS_PER_MS,
                       words_ms((double)(segment->end_ns - segment->begin_ns) / NS_PER_MS).text,
                       cause_name(segment->cause));
        terminal_tab(terminal, 0);
        terminal_print(terminal, STYLE_PLAIN, "%s%s%s", words_name(words, segment->activity),
                       words_on(words, segment->executor), segment->inferred ? " (inferred)" : "");
        terminal_end_line(terminal);
    }
}

static void write_stack(struct terminal *terminal, struct words *words, stack_id stack)
{
    const struct profile *profile = &words->report->stacks;

    terminal_print(terminal, STYLE_BOLD, "Stack");
    terminal_print(terminal, STYLE_PLAIN, ", innermost first");
    terminal_end_line(terminal);
    for (; stack; stack = profile_caller(profile, stack)) {
        const struct stack_frame *frame = profile_frame(profile, stack);

        terminal_tab(terminal, 2);
        terminal_print(terminal, STYLE_PLAIN, "%s", report_text(words->report, frame->name));
        if (frame->file)
            terminal_print(terminal, STYLE_DIM, "  %s:%" PRIu32,
                           report_text(words->report, frame->file), frame->line);
        terminal_end_line(terminal);
    }
}

static void write_next_steps(struct terminal *terminal, struct words *words,
                             const struct hitch *hitch)
{
    if (hitch->advice) {
        terminal_label(terminal, "Advice");
        terminal_print(terminal, STYLE_PLAIN, "%s", words_advice(words, hitch->advice));
        terminal_end_line(terminal);
    }
    if (hitch->unnamed.module) {
        terminal_label(terminal, "Symbols");
        terminal_print(terminal, STYLE_PLAIN, "%s: %s.", hitch->unnamed.module,
                       hitch->unnamed.remedy);
        terminal_end_line(terminal);
    }
}

void frame_text_write(FILE *out, const struct report *report, struct found_frame frame)
{
    struct words words = {.report = report};
    struct terminal terminal = terminal_for(out);
    const struct frame_row *row = frame.row;

    if (frame.hitch) {
        list_write_hitch(&terminal, &words, frame.hitch);
        write_next_steps(&terminal, &words, frame.hitch);
    } else if (frame_is_timed(row) && row->is_loading) {
        fprintf(out, "frame %" PRIu64 " took %s, and is part of a loading screen",
                row->frame->number, words_ms((double)row->ms[MEASURE_FRAME]).text);
        if (row->loader)
            fprintf(out, ", which waits for thread %s",
                    words_executor(&words, (struct executor){.thread = row->loader}));
        fputc('\n', out);
    } else if (frame_is_timed(row)) {
        fprintf(out, "frame %" PRIu64 " took %s (usual %s), and is no hitch\n", row->frame->number,
                words_ms((double)row->ms[MEASURE_FRAME]).text,
                words_ms((double)row->usual_ms[MEASURE_FRAME]).text);
    } else {
        fprintf(out, "frame %" PRIu64 " has no length: the capture holds no present before it\n",
                row->frame->number);
        return;
    }
    write_path(&terminal, &words, frame);
    if (frame.hitch && frame.hitch->stack)
        write_stack(&terminal, &words, frame.hitch->stack);
    words_finish(&words);
}
