#include "export/report/finding_text.h"

#include <inttypes.h>
#include <string.h>

#include "export/report/finding_words.h"
#include "util/text.h"

#define INDENT 3

void screen_finish(struct screen *screen)
{
    vec_finish(&screen->findings);
}

bool screen_has_culprit(const struct screen *screen, const char *culprit)
{
    vec_foreach (finding, &screen->findings) {
        if (!strcmp((*finding)->blame.culprit, culprit))
            return true;
    }
    return false;
}

bool screen_has_caveat(const struct screen *screen, const struct caveat *caveat)
{
    for (size_t i = 0; i < screen->whole_count; i++) {
        vec_foreach (other, &screen->findings.items[i]->caveats) {
            if (!strcmp(other->what, caveat->what))
                return true;
        }
    }
    return caveat->bears_on_verdict;
}

static bool is_first_process(const struct screen *screen)
{
    return !screen->process || screen->process == screen->words->report->processes.items;
}

static const char *advice_words(const struct screen *screen, const struct finding *finding)
{
    const struct advice *advice = finding->blame.advice;

    return finding->fault && !screen->all ? advice->player : words_advice(screen->words, advice);
}

static void write_fault(struct screen *screen, const struct finding *finding)
{
    terminal_print(screen->terminal, STYLE_BAD, "%s.", finding->fault->text);
    terminal_print(screen->terminal, STYLE_DIM, " %s", advice_words(screen, finding));
    terminal_end_line(screen->terminal);
}

void screen_write_verdict(struct screen *screen)
{
    const struct process_report *process = screen->process;
    const struct report *report = screen->words->report;
    struct terminal *terminal = screen->terminal;

    terminal_print(terminal, STYLE_BOLD, "%s", words_title(screen->words, process));
    terminal_end_line(terminal);
    if (process && process->series.count) {
        terminal_print(terminal, STYLE_PLAIN, "%s", words_counts(screen->words, process));
        terminal_end_line(terminal);
    }
    vec_foreach (caveat, &report->caveats) {
        if (caveat->bears_on_verdict && is_first_process(screen)) {
            terminal_print(terminal, STYLE_PLAIN, "%s.", words_caveat(screen->words, caveat));
            terminal_end_line(terminal);
        }
    }
    for (size_t i = 0; process && i < process->findings.count; i++) {
        if (!finding_is_ranked(&process->findings.items[i]))
            write_fault(screen, &process->findings.items[i]);
    }
    for (size_t i = 0; !process && i < report->setup.count; i++) {
        const struct setup_fault *fault = &report->setup.items[i];
        write_fault(screen, &(struct finding){.fault = fault, .blame.advice = fault->advice});
    }
}

/* The number of the first finding that gave that advice, or 0. */
static size_t number_with_advice(const struct screen *screen, const struct advice *advice)
{
    for (size_t i = 0; advice && i < screen->findings.count; i++) {
        if (screen->findings.items[i]->blame.advice == advice)
            return i + 1;
    }
    return 0;
}

static void write_title(struct screen *screen, const struct finding *finding)
{
    struct terminal *terminal = screen->terminal;
    const char *whose = words_finding_owner(screen->words, finding);

    terminal_print(terminal, STYLE_BOLD, "%zu.", screen->findings.count + 1);
    terminal_tab(terminal, INDENT);
    terminal_print(terminal, finding->kind == FINDING_LIMIT ? STYLE_BOLD : STYLE_BAD, "%s",
                   words_finding_title(screen->words, screen->process, finding));
    terminal_print(terminal, STYLE_PLAIN, " [%s]", whose);
    terminal_end_line(terminal);
}

static void write_finding(struct screen *screen, const struct finding *finding)
{
    struct terminal *terminal = screen->terminal;
    const struct gain *gain = report_finding_gain(screen->process, finding);
    const char *cause = words_finding_cause(screen->words, screen->process, finding);
    size_t same_advice = cause ? number_with_advice(screen, finding->blame.advice) : 0;

    write_title(screen, finding);
    if (cause) {
        terminal_tab(terminal, INDENT);
        terminal_print(terminal, STYLE_PLAIN, "%s.", cause);
        if (gain)
            terminal_print(terminal, STYLE_GOOD, " %s.",
                           words_finding_gain(screen->words, finding, gain));
        if (same_advice)
            terminal_print(terminal, STYLE_DIM, " Advice as in %zu.", same_advice);
        else if (!finding->blame.advice && finding->blame.row)
            terminal_print(terminal, STYLE_DIM, " --frame %" PRIu64 " shows its path.",
                           finding->blame.row->frame->number);
        terminal_end_line(terminal);
    }
    vec_foreach (caveat, &finding->caveats) {
        if (screen_has_caveat(screen, caveat))
            continue;
        terminal_tab(terminal, INDENT);
        terminal_print(terminal, STYLE_PLAIN, "%s.", words_caveat(screen->words, caveat));
        terminal_end_line(terminal);
    }
    if (finding->blame.advice && !same_advice) {
        terminal_tab(terminal, INDENT);
        terminal_print(terminal, STYLE_DIM, "%s", advice_words(screen, finding));
        terminal_end_line(terminal);
    }
}

static bool fits_screen(const struct screen *screen, const struct finding *finding)
{
    struct terminal counter = *screen->terminal;
    struct screen trial = *screen;

    if (screen->all || !screen->findings.count || !counter.height)
        return true;
    counter.out = NULL;
    trial.terminal = &counter;
    write_finding(&trial, finding);
    return counter.line <= counter.height;
}

static void write_briefly(struct screen *screen, const struct finding *finding, bool is_first)
{
    const char *cause = words_finding_cause(screen->words, screen->process, finding);

    if (is_first)
        terminal_end_line(screen->terminal);
    terminal_label(screen->terminal, is_first ? "Smaller" : "");
    terminal_print(screen->terminal, STYLE_PLAIN, "%s%s%s [%s]",
                   words_finding_title(screen->words, screen->process, finding), cause ? ": " : "",
                   cause ? cause : "", words_finding_owner(screen->words, finding));
    terminal_end_line(screen->terminal);
}

void screen_write_findings(struct screen *screen, size_t most)
{
    size_t left = 0;

    vec_foreach (finding, &screen->process->findings) {
        bool is_told = finding->kind == FINDING_LIMIT && !screen->all &&
                       screen_has_culprit(screen, finding->blame.culprit);
        if (!finding_is_ranked(finding) || is_told)
            continue;
        if (screen->findings.count >= most) {
            /* The limit is then among the functions on the path. */
            left += finding->kind != FINDING_LIMIT;
            continue;
        }
        if (!screen->findings.count && is_first_process(screen))
            terminal_end_line(screen->terminal);
        if (screen->whole_count == screen->findings.count && fits_screen(screen, finding)) {
            write_finding(screen, finding);
            screen->whole_count++;
        } else {
            write_briefly(screen, finding, screen->whole_count == screen->findings.count);
        }
        vec_push(&screen->findings, finding);
    }
    if (left) {
        if (screen->whole_count < screen->findings.count)
            terminal_label(screen->terminal, "");
        else
            terminal_tab(screen->terminal, INDENT);
        terminal_print(screen->terminal, STYLE_DIM, "and %s more, which --all lists",
                       text_count(left).text);
        terminal_end_line(screen->terminal);
    }
}
