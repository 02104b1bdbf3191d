#include "doctor/findings.h"

#include <string.h>

#include "util/alloc.h"
#include "util/shell.h"
#include "util/text.h"

void findings_finish(struct findings *findings)
{
    strtab_finish(&findings->texts);
}

static __attribute__((format(printf, 3, 0))) void
print_line(struct findings *findings, const char *start, const char *format, va_list args)
{
    char *text = xvasprintf(format, args);

    fputs(start, findings->out);
    text_print_terminal(findings->out, text);
    fputc('\n', findings->out);
    fflush(findings->out);
    free(text);
}

void findings_heading(struct findings *findings, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_line(findings, "\n", format, args);
    va_end(args);
}

void findings_add(struct findings *findings, enum severity severity, const char *format, ...)
{
    static const char *const labels[] = {
        [FINDING_OK] = "  ok       ",
        [FINDING_NOTE] = "  note     ",
        [FINDING_PROBLEM] = "  PROBLEM  ",
    };
    va_list args;

    findings->problem_count += severity == FINDING_PROBLEM;
    va_start(args, format);
    print_line(findings, labels[severity], format, args);
    va_end(args);
}

void findings_mend(struct findings *findings, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_line(findings, "           run: ", format, args);
    va_end(args);
}

const char *findings_take(struct findings *findings, char *text)
{
    const char *kept =
        text ? strtab_get(&findings->texts, strtab_add(&findings->texts, text)) : NULL;

    free(text);
    return kept;
}

const char *findings_text(struct findings *findings, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    string_id id = strtab_vprintf(&findings->texts, format, args);
    va_end(args);
    return strtab_get(&findings->texts, id);
}

const char *findings_quote(struct findings *findings, const char *word)
{
    return findings_take(findings, shell_quote(word));
}
