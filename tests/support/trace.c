#include "test.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_REPLY (1 << 20)
#define AWAIT_INTERVAL_US 100000

static const char *ask(struct trace *trace, const char *sql)
{
    static char reply[MAX_REPLY];
    struct process *processor = trace->processor;
    size_t size = 0;

    send(processor->socket, sql, strlen(sql) + 1, MSG_NOSIGNAL);
    while (size == 0 || reply[size - 1]) {
        if (size == sizeof(reply))
            fail_test("the result is too long: %s", sql);
        ssize_t count = recv(processor->socket, reply + size, sizeof(reply) - size, 0);
        if (count <= 0)
            fail_test("the trace processor ended: %s", process_wait(processor)->err);
        size += (size_t)count;
    }
    if (reply[0] != '+')
        fail_test("%s\n%s", sql, reply + 1);
    return scratch_printf("%s", reply + 1);
}

static void check_number(const char *sql, const char *reply, const char *end)
{
    if (end == reply || *end)
        fail_test("%s\ngave \"%s\", which is not the one number expected", sql, reply);
}

struct trace *trace_open(const char *path)
{
    struct trace *trace = scratch_alloc(sizeof(*trace));

    trace->path = path;
    trace->processor = process_start(&(struct command){
        .argv = LIST((SOURCE_DIR "/tests/tools/tpq"), "--serve", path),
        .input = true,
    });
    const char *faults = ask(trace, "select * from import_faults");
    if (*faults)
        fail_test("Perfetto reports faults in %s:\n%s", path, faults);
    return trace;
}

struct trace *trace_convert(const char *input)
{
    const char *path = scratch_unique_path("trace.pftrace");
    struct process *convert =
        run_ok(&(struct command){.argv = LIST(QPROF, "convert", input, "-o", path)});
    struct trace *trace = trace_open(path);

    trace->warnings = convert->err;
    return trace;
}

static int64_t slices_so_far(const char *capture, const char *condition)
{
    const char *path = scratch_path("so-far.pftrace");

    /* The capture may have no file yet. */
    if (run(&(struct command){.argv = LIST(QPROF, "convert", capture, "-o", path)})->status)
        return 0;

    struct trace *trace = trace_open(path);
    int64_t count = trace_slices(trace, "%s", condition);
    process_signal_group(trace->processor, SIGKILL);
    return count;
}

void trace_await(struct process *program, const char *capture, const char *condition, int64_t count)
{
    while (slices_so_far(capture, condition) < count) {
        if (!process_is_running(program))
            fail_test("%s ended before its capture had slices with %s", program->name, condition);
        usleep(AWAIT_INTERVAL_US);
    }
}

struct trace *trace_command(const struct command *command)
{
    struct command recorded = *command;

    if (!recorded.capture)
        recorded.capture = scratch_unique_path("capture");
    struct process *program = run_ok(&recorded);
    struct trace *trace = trace_convert(recorded.capture);
    trace->program = program;
    return trace;
}

struct trace *trace_validated(const struct command *command)
{
    struct command validated = *command;

    validated.layers |= LAYER_VALIDATION;
    struct trace *trace = trace_command(&validated);
    assert_lacks(trace->program->out, "Validation ");
    return trace;
}

int64_t trace_int(struct trace *trace, const char *sql, ...)
{
    va_list args;
    char *end;

    va_start(args, sql);
    const char *query = scratch_vprintf(sql, args);
    va_end(args);

    const char *reply = ask(trace, query);
    int64_t value = strtoll(reply, &end, 10);
    check_number(query, reply, end);
    return value;
}

double trace_real(struct trace *trace, const char *sql, ...)
{
    va_list args;
    char *end;

    va_start(args, sql);
    const char *query = scratch_vprintf(sql, args);
    va_end(args);

    const char *reply = ask(trace, query);
    double value = strtod(reply, &end);
    check_number(query, reply, end);
    return value;
}

const char *trace_text(struct trace *trace, const char *sql, ...)
{
    va_list args;

    va_start(args, sql);
    const char *query = scratch_vprintf(sql, args);
    va_end(args);
    return ask(trace, query);
}

int64_t trace_slices(struct trace *trace, const char *condition, ...)
{
    va_list args;

    va_start(args, condition);
    const char *where = scratch_vprintf(condition, args);
    va_end(args);
    return trace_int(trace, "select count(*) from slice where %s", where);
}

int64_t trace_count(struct trace *trace, const char *category)
{
    return trace_slices(trace, "category = '%s'", category);
}
