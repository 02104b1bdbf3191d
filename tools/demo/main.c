/* qprof-demo: a small game to try qprof on. It prints the frames that it makes slow, and why. */
#include "check.h"
#include "flock.h"
#include "renderer.h"
#include "stutter.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define EXIT_USAGE 2

#define OPTIONS(X)                                                                                 \
    X('f', "frames", "N", "draw N frames (300)")                                                   \
    X('i', "in-flight", "N", "let the CPU work on up to N frames at once, 1 to 3 (2)")             \
    X('s', "seed", "N", "choose the flock and the slow frames (1)")                                \
    X('S', "steady", "", "make no frame slow")                                                     \
    X('o', "screenshot", "FILE", "write the last frame to FILE, as a PPM")                         \
    X('h', "help", "", "print this")

struct options {
    unsigned frames, in_flight, seed;
    bool steady;
    const char *screenshot;
};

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

static struct options parse_options(int argc, char **argv)
{
    static const struct option table[] = {
#define X(key, name, argument, help)                                                               \
    {name, sizeof(argument) > 1 ? required_argument : no_argument, NULL, key},
        OPTIONS(X)
#undef X
            {0},
    };
    struct options options = {.frames = 300, .in_flight = 2, .seed = 1};

    for (int key, index; (key = getopt_long(argc, argv, "h", table, &index)) != -1;) {
        switch (key) {
        case 'f':
            options.frames = parse_number(table[index].name, 1, UINT_MAX);
            break;
        case 'i':
            options.in_flight = parse_number(table[index].name, 1, RENDERER_MAX_IN_FLIGHT);
            break;
        case 's':
            options.seed = parse_number(table[index].name, 0, UINT_MAX);
            break;
        case 'S':
            options.steady = true;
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
    return options;
}

static void play_frame(struct renderer *renderer, struct flock *flock, unsigned frame,
                       const struct options *options)
{
    const struct stutter *stutter = options->steady ? NULL : stutter_at(frame, options->seed);
    struct draw_list lists[2] = {{"flock", flock->birds, FLOCK_SIZE}};

    renderer_wait(renderer);
    flock_simulate(flock);
    if (stutter) {
        printf("frame %u: %s, %s\n", frame, stutter->cause, stutter->culprit);
        stutter->run(&lists[1]);
    }
    renderer_draw(renderer, lists, lists[1].count ? 2 : 1,
                  frame + 1 == options->frames ? options->screenshot : NULL);
}

int main(int argc, char **argv)
{
    static struct flock flock;
    struct renderer renderer;

    program_invocation_name = program_invocation_short_name;
    const struct options options = parse_options(argc, argv);

    flock_init(&flock, options.seed);
    renderer_init(&renderer, options.in_flight);
    for (unsigned frame = 0; frame < options.frames; frame++)
        play_frame(&renderer, &flock, frame, &options);
    renderer_finish(&renderer);
    return EXIT_SUCCESS;
}
