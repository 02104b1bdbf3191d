#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "cli/inputs.h"
#include "cli/trace_server.h"
#include "export/perfetto/perfetto.h"
#include "util/alloc.h"
#include "util/message.h"

#define PUBLIC_UI "https://ui.perfetto.dev"
#define DEFAULT_WAIT_S 30
#define LONGEST_WAIT_S 86400
#define TRACE_SUFFIX ".pftrace"

enum {
    OPTION_FRAME = INPUT_OPTION_COUNT,
    OPTION_NO_BROWSER,
    OPTION_UI,
    OPTION_PORT,
    OPTION_WAIT,
};

static const struct command_option options[] = {
    INPUT_OPTIONS,
    [OPTION_FRAME] = {"frame", 0, "N",
                      "begin at this frame; of a large capture, show only the time around it"},
    [OPTION_NO_BROWSER] = {"no-browser", 0, NULL, "only print the address to open"},
    [OPTION_UI] = {"ui", 0, "URL", "your own copy of the UI, instead of " PUBLIC_UI},
    [OPTION_PORT] = {"port", 0, "PORT", "serve on this port; the public UI fetches only from 9001"},
    [OPTION_WAIT] = {"wait", 0, "SECONDS", "how long the browser has to fetch the trace (30)"},
};

struct request {
    const char *ui;
    bool has_frame, starts_browser;
    uint32_t frame, port, wait_s;
};

/* The length of "https://host:port" at the start of a URL, or 0 if that is none. */
static size_t origin_length(const char *url)
{
    size_t scheme = !strncmp(url, "https://", 8) ? 8 : !strncmp(url, "http://", 7) ? 7 : 0;
    size_t end = scheme + strspn(url + scheme, "abcdefghijklmnopqrstuvwxyz0123456789.:-[]");

    return scheme && end > scheme && (!url[end] || url[end] == '/') ? end : 0;
}

static void start_browser(char *url)
{
    char *browser = getenv("BROWSER");
    char *argv[] = {browser && *browser ? browser : (char[]){"xdg-open"}, url, NULL};
    pid_t pid;

    int error = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
    if (error)
        message("%s: %s; open that address yourself", argv[0], strerror(error));
}

/* An idle thread's sleep can reach far beyond a window, and the UI would show all of it. */
static char *view_of(const struct request *request, struct span frame, struct span window)
{
    int64_t margin_ns = (frame.end_ns - frame.begin_ns) / 2;

    if (request->has_frame)
        window = (struct span){MAX(frame.begin_ns - margin_ns, 0), frame.end_ns + margin_ns};
    if (window.end_ns == MAX_TIME_NS)
        return xstrdup("");
    return xasprintf("&visStart=%" PRId64 "&visEnd=%" PRId64, window.begin_ns, window.end_ns);
}

/* Returns the path of a new file that only the user can read, or NULL with errno set. */
static char *save_in(const char *folder, int trace)
{
    char *path = xasprintf("%s/qprof-XXXXXX" TRACE_SUFFIX, folder);
    int file = mkostemps(path, (int)strlen(TRACE_SUFFIX), O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : 1;

    for (off_t offset = 0; size > 0;)
        size = sendfile(file, trace, &offset, INT32_MAX);
    if (file >= 0 && !close(file) && !size)
        return path;

    int error = errno;
    if (file >= 0)
        unlink(path);
    free(path);
    errno = error;
    return NULL;
}

/* The working folder comes first, since a browser in a sandbox has a /tmp of its own. */
static char *save(int trace)
{
    const char *temporary = getenv("TMPDIR");
    char *path = save_in(".", trace);

    return path ? path : save_in(temporary && *temporary ? temporary : "/tmp", trace);
}

static void offer_file(const struct request *request, const char *path)
{
    char *whole = realpath(path, NULL);

    message("the trace is in %s; go to %s and choose \"Open trace file\", or drop the file there",
            whole ? whole : path, request->ui);
    free(whole);
}

static bool serve(const struct request *request, int file, const char *view)
{
    struct trace_server server;

    if (!trace_server_init(&server, (uint16_t)request->port))
        return false;

    char *origin = xasprintf("%.*s", (int)origin_length(request->ui), request->ui);
    char *url = xasprintf("%s%s#!/?url=http://127.0.0.1:%u%s%s", request->ui,
                          strcmp(origin, request->ui) ? "" : "/", server.port, server.path, view);
    puts(url);
    fflush(stdout);
    message("waiting %" PRIu32
            " s for a browser to open that address; the trace stays on this machine",
            request->wait_s);
    if (request->starts_browser)
        start_browser(url);

    bool ok = trace_server_run(&server, origin, file, request->wait_s);
    if (!ok)
        message("no browser fetched the trace; it may keep pages from reaching 127.0.0.1, or need "
                "a longer --wait");
    free(url);
    free(origin);
    trace_server_finish(&server);
    return ok;
}

static bool serve_or_save(const struct request *request, int trace, const char *view)
{
    if (serve(request, trace, view))
        return true;

    char *path = save(trace);
    if (path)
        offer_file(request, path);
    else
        message("cannot save the trace: %s; 'qprof convert -o FILE' writes it where you choose",
                strerror(errno));
    free(path);
    return false;
}

static bool serve_inputs(const struct request *request, struct input_trace *inputs)
{
    FILE *trace = fdopen(memfd_create("qprof.pftrace", MFD_CLOEXEC), "w");

    if (trace)
        inputs_warn_of_trace_size(inputs, perfetto_export(&inputs->view.contents, trace));

    bool ok = trace && !fflush(trace) && !ferror(trace);
    char *view = view_of(request, inputs->frame, inputs->window);
    if (!ok)
        message("cannot hold the trace in memory: %s", strerror(errno));
    ok = ok && serve_or_save(request, fileno(trace), view);
    free(view);
    if (trace)
        fclose(trace);
    return ok;
}

static int serve_trace(const struct request *request, const struct arguments *arguments)
{
    const char *path = arguments->operands[0];

    for (size_t option = 0; option <= OPTION_FRAME; option++) {
        if (arguments_get(arguments, option))
            return command_usage_error(&open_command, "--%s needs the capture, not its trace",
                                       options[option].name);
    }

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        message("%s: %s", path, strerror(errno));
        return EXIT_FAILURE;
    }

    bool ok = serve(request, file, "");
    if (!ok)
        offer_file(request, path);
    close(file);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct arguments *arguments)
{
    const char *ui = arguments_get(arguments, OPTION_UI);
    struct request request = {
        .ui = ui ? ui : PUBLIC_UI,
        .has_frame = arguments_get(arguments, OPTION_FRAME),
        .starts_browser = !arguments_get(arguments, OPTION_NO_BROWSER),
        .port = TRACE_SERVER_PORT,
        .wait_s = DEFAULT_WAIT_S,
    };
    struct input_trace inputs;

    if (!arguments->operand_count)
        return command_usage_error(&open_command, "name a capture to open");
    if (!origin_length(request.ui))
        return command_usage_error(&open_command, "--ui takes an http or https URL, not '%s'", ui);
    if (!arguments_number(&open_command, arguments, OPTION_FRAME, 0, UINT32_MAX, &request.frame) ||
        !arguments_number(&open_command, arguments, OPTION_PORT, 0, UINT16_MAX, &request.port) ||
        !arguments_number(&open_command, arguments, OPTION_WAIT, 1, LONGEST_WAIT_S,
                          &request.wait_s))
        return EXIT_USAGE;

    const char *suffix = strrchr(arguments->operands[0], '.');
    if (arguments->operand_count == 1 && suffix && !strcmp(suffix, TRACE_SUFFIX))
        return serve_trace(&request, arguments);

    int status = inputs_make_trace(&inputs, &open_command, arguments,
                                   request.has_frame ? &request.frame : NULL);
    if (status != EXIT_SUCCESS)
        return status;
    status = serve_inputs(&request, &inputs) ? EXIT_SUCCESS : EXIT_FAILURE;
    trace_view_finish(&inputs.view);
    return status;
}

const struct command open_command = {
    .name = "open",
    .synopsis = "INPUT... [--frame N]",
    .summary = "Show captures, or a .pftrace file, in the Perfetto UI",
    .description =
        "The UI runs in your browser ($BROWSER, or else xdg-open), and fetches the trace "
        "from qprof on the loopback address. qprof ends once it has. If no browser does, qprof "
        "names a file that you can open in the UI yourself.",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
