/* Scores the analysis on simulated games. */
#include <errno.h>
#include <getopt.h>

#include "export/perfetto/perfetto.h"
#include "gain_score.h"
#include "score.h"
#include "timeline/stack_slices.h"
#include "util/alloc.h"

#define MAX_WORKERS 2000

static const char usage[] =
    "usage: sim_score [--seeds A[-B]] [--only KIND] [--wakers] [--verbose] [--trace FILE]\n"
    "       sim_score --gains [--seeds A[-B]] [--only KIND] [--wakers] [--verbose]\n"
    "       sim_score --threads N\n"
    "  --seeds    the games to play; seeds take the kinds in turn (default: 0-209)\n"
    "  --only     of those, only the games of this row of the table, or `steady`\n"
    "  --wakers   record who ended each sleep, as for root\n"
    "  --verbose  describe each miss\n"
    "  --trace    write the first game as a Perfetto trace\n"
    "  --gains    check each predicted gain by playing the game again without that work\n"
    "  --threads  time the analysis with 16 workers, and with twice as many up to N (2000)\n";

struct options {
    uint64_t first_seed, last_seed;
    enum kind only; /* KIND_COUNT for all */
    bool has_wakers, is_verbose, scores_gains;
    const char *trace;
    uint64_t threads;
};

static bool parse_number(const char **text, uint64_t *number)
{
    char *end;
    bool ok = **text >= '0' && **text <= '9';

    *number = strtoull(*text, &end, 10);
    *text = end;
    return ok && *number < UINT64_MAX;
}

static bool parse_seeds(const char *text, struct options *options)
{
    bool ok = parse_number(&text, &options->first_seed);

    options->last_seed = options->first_seed;
    if (*text == '-') {
        text++;
        ok &= parse_number(&text, &options->last_seed);
    }
    return ok && !*text && options->first_seed <= options->last_seed;
}

static bool parse_option(int option, const char *text, struct options *options)
{
    switch (option) {
    case 's':
        return parse_seeds(text, options);
    case 'o':
        options->only = 0;
        while (options->only < KIND_COUNT && strcmp(kind_name(options->only), text) != 0)
            options->only++;
        return options->only < KIND_COUNT;
    case 'w':
        options->has_wakers = true;
        return true;
    case 'v':
        options->is_verbose = true;
        return true;
    case 'g':
        options->scores_gains = true;
        return true;
    case 't':
        options->trace = text;
        return true;
    case 'n':
        return parse_number(&text, &options->threads) && !*text && options->threads >= 2 &&
               options->threads <= MAX_WORKERS;
    default:
        return false;
    }
}

static bool parse_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"seeds", required_argument, NULL, 's'},   {"only", required_argument, NULL, 'o'},
        {"wakers", no_argument, NULL, 'w'},        {"verbose", no_argument, NULL, 'v'},
        {"gains", no_argument, NULL, 'g'},         {"trace", required_argument, NULL, 't'},
        {"threads", required_argument, NULL, 'n'}, {0},
    };

    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (!parse_option(option, optarg, options))
            return false;
    }
    return optind == argc;
}

static bool write_trace(struct timeline *timeline, const char *path)
{
    FILE *out = fopen(path, "wb");

    if (out) {
        stack_slices_add(timeline);
        perfetto_export(timeline, out);

        bool failed = ferror(out);
        if (!fclose(out) && !failed)
            return true;
    }
    fprintf(stderr, "sim_score: %s: %s\n", path, strerror(errno));
    return false;
}

static bool score_games(struct options options)
{
    struct gain_score gains = {0};
    struct score score = {0};
    bool ok = true;

    for (uint64_t seed = options.first_seed; ok && seed <= options.last_seed; seed++) {
        if (options.only != KIND_COUNT && game_kind(seed) != options.only)
            continue;
        if (options.scores_gains) {
            gain_score_add_game(&gains, (struct game_options){seed, options.has_wakers},
                                options.is_verbose ? stdout : NULL);
            continue;
        }

        struct game *game = game_create((struct game_options){seed, options.has_wakers});
        score_add_game(&score, game, options.is_verbose ? stdout : NULL);
        if (options.trace && score.games == 1)
            ok = write_trace(&game->timeline, options.trace);
        game_destroy(game);
    }
    if (options.scores_gains)
        printf("%u gains: %.1f%% within a tenth of the true median, and by subtraction %.1f%%\n",
               gains.count, percent(gains.close, gains.count),
               percent(gains.subtraction_close, gains.count));
    else
        score_print(&score, stdout);
    return ok;
}

/* On a few engines, in short runs that have a hitch or two. */
static void time_analysis(unsigned workers, bool has_wakers)
{
    size_t switches = 0;
    int64_t ns = 0;

    for (uint64_t seed = 0; seed < 4; seed++) {
        struct game *game = game_create((struct game_options){seed, has_wakers, workers, 60});
        int64_t begin_ns = time_now_ns(CLOCK_PROCESS_CPUTIME_ID);
        struct reading reading;

        reading_init(&reading, &game->timeline);
        ns += time_now_ns(CLOCK_PROCESS_CPUTIME_ID) - begin_ns;
        vec_foreach (state, &game->timeline.schedule.states)
            switches += state->kind == THREAD_RUNNING;
        reading_finish(&reading);
        game_destroy(game);
    }
    printf("%4u workers: %8zu context switches, %7.2f us each\n", workers, switches,
           (double)ns / 1000 / (double)switches);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct options options = {.last_seed = 10 * KIND_COUNT - 1, .only = KIND_COUNT};

    if (!parse_options(argc, argv, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    if (!options.threads)
        return !score_games(options);
    for (unsigned workers = 16; workers < options.threads; workers *= 2)
        time_analysis(workers, options.has_wakers);
    time_analysis((unsigned)options.threads, options.has_wakers);
    return 0;
}
