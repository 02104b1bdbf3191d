#include "doctor_support.h"

#define MEND "           run: "

const char *line_of(const char *output, const char *part)
{
    assert_contains(output, part);

    const char *line = strstr(output, part);
    while (line > output && line[-1] != '\n')
        line--;
    return line;
}

const char *mend_of(const char *output, const char *finding)
{
    const char *next = strchr(line_of(output, finding), '\n') + 1;

    if (strncmp(next, MEND, strlen(MEND)) != 0)
        fail_test("no command follows \"%s\":\n%s", finding, output);
    next += strlen(MEND);
    return scratch_printf("%.*s", (int)strcspn(next, "\n"), next);
}

const char *doctor(struct command command, int status)
{
    command.argv = join_lists(command.argv ? command.argv : LIST(NULL), LIST(QPROF, "doctor"));

    const struct process *process = run(&command);
    if (process->status != status)
        fail_test("the status is %d:\n%s%s", process->status, process->out, process->err);
    assert_string_equal(process->err, "");
    for (const char *at = process->out; (at = strstr(at, "PROBLEM")); at++)
        mend_of(at, "PROBLEM");
    return process->out;
}
