#include "import/wine/vkd3d_threads.h"

#include "timeline/wine_threads.h"
#include "util/alloc.h"

#define LEAST_SIGHTINGS 16
/* Of the sightings. Context switches show nearly all of them, and samples only some. */
#define LEAST_SWITCHED_SHARE 0.9
#define LEAST_SAMPLED_SHARE 0.2
#define LEAST_LEAD 0.2

struct fit {
    double share; /* of the sightings, at which the thread ran */
    double lift;  /* that, less the share of the times between them at which it did */
};

static bool was_running(const struct timeline *timeline, thread_id thread, int64_t time_ns)
{
    if (timeline->schedule.states.count) {
        const struct thread_state *state = schedule_state_at(&timeline->schedule, thread, time_ns);
        return state && state->kind == THREAD_RUNNING;
    }

    struct sample_range before = profile_samples(&timeline->profile, thread, 0, time_ns + 1);
    const struct sample *last = before.count ? &before.items[before.count - 1] : NULL;
    return last && time_ns - last->time_ns <= last->weight_ns;
}

static struct fit fit_of(const struct timeline *timeline, thread_id thread,
                         const wine_sightings *sightings)
{
    double each = 1.0 / (double)(sightings->count - 1);
    struct fit fit = {0};

    for (const struct wine_sighting *at = sightings->items + 1; at <= vec_last(sightings); at++) {
        fit.share += each * was_running(timeline, thread, at->time_ns);
        fit.lift -= each * was_running(timeline, thread, at[-1].time_ns / 2 + at->time_ns / 2);
    }
    fit.lift += fit.share;
    return fit;
}

bool vkd3d_thread_bind(struct timeline *timeline, const wine_sightings *sightings)
{
    double least_share =
        timeline->schedule.states.count ? LEAST_SWITCHED_SHARE : LEAST_SAMPLED_SHARE;
    double best_lift = -2, next_lift = -2;
    thread_id best = 0;

    for (thread_id id = 1; id < timeline->threads.count && sightings->count >= LEAST_SIGHTINGS;
         id++) {
        struct fit fit =
            wine_ids_of(timeline, id) ? (struct fit){0} : fit_of(timeline, id, sightings);
        if (fit.share < least_share)
            continue;

        next_lift = MAX(next_lift, MIN(best_lift, fit.lift));
        best = fit.lift > best_lift ? id : best;
        best_lift = MAX(best_lift, fit.lift);
    }
    if (!best || best_lift - next_lift < LEAST_LEAD)
        return false;
    wine_ids_bind(timeline, 0, sightings->items->tid, best, 0);
    return true;
}
