/* Compares the reports of simulated games with the truth. A zeroed score is empty. */
#pragma once

#include "analysis/analyse.h"
#include "game.h"

#define CONFIDENCE_BANDS 10
#define FIRST_FRAME_TOLERANCE 5

struct marks {
    unsigned count;
    unsigned found;        /* reported at all; for a slowdown, with its first frame close enough */
    unsigned right;        /* found, with the cause and the culprit */
    unsigned blamed_right; /* the same, wherever its first frame is */
    unsigned sure, sure_and_right;
};

struct band {
    unsigned count, right;
    double confidence; /* their sum */
};

struct score {
    unsigned games;
    struct marks kinds[KIND_COUNT], hitches, with_decoy, stripped, slowdowns;
    struct band bands[CONFIDENCE_BANDS];
    unsigned steady_runs, steady_slowdowns, steady_sure_slowdowns;
    struct marks verdicts[PACING_COUNT], paced_verdicts;
    int64_t critical_sleep_ns, right_waker_ns;
};

/* The stages after import. It is not to be moved. */
struct reading {
    struct wait_graph graph;
    struct analysis analysis;
    struct report report;
};

void reading_init(struct reading *reading, const struct timeline *timeline);
void reading_finish(struct reading *reading);

/* Describes each miss on `misses`, unless that is NULL. */
void score_add_game(struct score *score, struct game *game, FILE *misses);
void score_print(const struct score *score, FILE *out);

/* 0 if `whole` is. */
static inline double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}
