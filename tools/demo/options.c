#include "options.h"

#include "check.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#define EXIT_USAGE 2
#define DEFAULT_CAUSES "cpu,gpu,compile,blocked"
#define LONGEST_MS 60000

#define OPTIONS(X)                                                                                 \
    X('f', "frames", "N", "draw N frames (300)")                                                   \
    X('i', "in-flight", "N", "let the CPU work on up to N frames at once, 1 to 3 (2)")             \
    X('s', "seed", "N", "choose the flock and the slow frames (1)")                                \
    X('r', "render-thread", "", "submit and present on a thread of their own")                     \
    X('b', "bystanders", "", "run busy threads that no frame waits for")                           \
    X('c', "causes", "LIST",                                                                       \
      "of the slow frames (" DEFAULT_CAUSES                                                        \
      "); also io, preempted, sync, and present, which freezes the X display")                     \
    X('p', "period", "N", "make one frame in N slow (60)")                                         \
    X('m', "least-ms", "N", "by at least N ms (40)")                                               \
    X('M', "most-ms", "N", "and at most N ms (the same)")                                          \
    X('S', "steady", "", "make no frame slow")                                                     \
    X('o', "screenshot", "FILE", "write the last frame to FILE, as a PPM")                         \
    X('h', "help", "", "print this")

static _Noreturn void usage(FILE *stream, int status)
{
    fputs("usage: qprof-demo [OPTION...]\n", stream);
#define X(key, name, argument, help) fprintf(stream, "  --%-17s%s\n", name " " argument, help);
    OPTIONS(X)
#undef X
    exit(status);
}

static unsigned parse_number(const char *name, unsigned min, unsigned max)
{
    char *end;
    long long value = strtoll(optarg, &end, 10);

    if (end == optarg || *end || value < min || value > max)
        error(EXIT_USAGE, 0, "--%s: '%s' is not a number from %u to %u", name, optarg, min, max);
    return (unsigned)value;
}

struct options options_parse(int argc, char **argv)
{
    static const struct option table[] = {
#define X(key, name, argument, help)                                                               \
    {name, sizeof(argument) > 1 ? required_argument : no_argument, NULL, key},
        OPTIONS(X)
#undef X
            {0},
    };
    struct options options = {
        .plan = {.seed = 1, .period_frames = 60, .least_ms = 40},
        .frames = 300,
        .in_flight = 2,
    };
    struct plan *plan = &options.plan;
    bool is_steady = false;

    plan_set_causes(plan, DEFAULT_CAUSES);
    for (int key, index; (key = getopt_long(argc, argv, "h", table, &index)) != -1;) {
        switch (key) {
        case 'f':
            options.frames = parse_number(table[index].name, 1, UINT_MAX);
            break;
        case 'i':
            options.in_flight = parse_number(table[index].name, 1, RENDERER_MAX_IN_FLIGHT);
            break;
        case 's':
            plan->seed = parse_number(table[index].name, 0, UINT_MAX);
            break;
        case 'S':
            is_steady = true;
            break;
        case 'r':
            options.has_render_thread = true;
            break;
        case 'b':
            options.has_bystanders = true;
            break;
        case 'c':
            if (!plan_set_causes(plan, optarg))
                error(EXIT_USAGE, 0, "--causes: '%s' is not a list of causes", optarg);
            break;
        case 'p':
            plan->period_frames = parse_number(table[index].name, 3, UINT_MAX);
            break;
        case 'm':
            plan->least_ms = parse_number(table[index].name, 1, LONGEST_MS);
            break;
        case 'M':
            plan->most_ms = parse_number(table[index].name, 1, LONGEST_MS);
            break;
        case 'o':
            options.screenshot = optarg;
            break;
        case 'h':
            usage(stdout, EXIT_SUCCESS);
        default:
            usage(stderr, EXIT_USAGE);
        }
    }
    if (optind < argc)
        usage(stderr, EXIT_USAGE);
    if (plan->most_ms < plan->least_ms)
        plan->most_ms = plan->least_ms;
    if (is_steady)
        plan->kind_count = 0;
    return options;
}
