#include "link/providers/inference.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"

#define MIN_PROBABILITY 0.55
/* Where it was surely some thread, the likeliest needs less. */
#define MAX_NOBODY_SHARE 0.02
#define MIN_PROBABILITY_AMONG_THREADS 0.4
/* Of the likeliest candidate's weight. */
#define MIN_CHAIN_SHARE 0.1

void inference_init(struct inference *inference, const struct lookup *lookup,
                    struct functions *functions, const struct cpu_runs *runs,
                    const struct wineserver *server)
{
    *inference = (struct inference){.server = server};
    candidates_init(&inference->candidates, lookup, functions, runs, server);
}

void inference_finish(struct inference *inference)
{
    candidates_finish(&inference->candidates);
    site_priors_finish(&inference->priors);
    vec_finish(&inference->list);
}

static double weight_of(const struct waker_candidate *candidate)
{
    return candidate->odds * candidate->likelihood;
}

static int64_t ran_until_ns(const struct waker_candidate *candidate,
                            const struct thread_state *sleep)
{
    return candidate->run ? MIN(candidate->run->end_ns, sleep->end_ns) : 0;
}

static bool are_chained(const struct waker_candidate *best, const struct waker_candidate *other)
{
    return best->thread && other->thread && weight_of(other) >= MIN_CHAIN_SHARE * weight_of(best) &&
           ((best->had_event && other->had_event) || best->is_server || other->is_server);
}

/* Threads that stir at the same moment mostly do so in a chain. The last of them is then the waker,
 * and if it is not, its own sleep still leads to the one that is. */
static const struct waker_candidate *choose(const candidate_list *list,
                                            const struct thread_state *sleep)
{
    const struct waker_candidate *best = list->items;
    double total = 0, chain = 0;

    vec_foreach (candidate, list) {
        total += weight_of(candidate);
        if (weight_of(candidate) > weight_of(best))
            best = candidate;
    }

    const struct waker_candidate *last = best;
    vec_foreach (candidate, list) {
        if (candidate != best && !are_chained(best, candidate))
            continue;
        chain += weight_of(candidate);
        if (ran_until_ns(candidate, sleep) > ran_until_ns(last, sleep))
            last = candidate;
    }
    bool was_someone = weight_of(list->items) < MAX_NOBODY_SHARE * total;
    return chain >= (was_someone ? MIN_PROBABILITY_AMONG_THREADS : MIN_PROBABILITY) * total
               ? last
               : list->items;
}

thread_id inference_find_waker(struct inference *inference, const struct thread_state *sleep)
{
    const struct schedule *schedule = &inference->candidates.lookup->timeline->schedule;

    inference->list.count = 0;
    candidates_add(&inference->candidates, sleep, &inference->list);
    bool may_time_out = inference->list.items->odds >= 1;
    /* A server answers whoever asks. */
    if (!wineserver_is(inference->server, sleep->thread))
        site_priors_apply(&inference->priors, &inference->candidates, sleep, &inference->list);

    /* A thread that comes and goes had that many chances to meet a timeout by accident. */
    const struct waker_candidate *waker = choose(&inference->list, sleep);
    if (waker->thread && may_time_out && !waker->is_server &&
        waker->likelihood < 4 * (double)activity_during(schedule, waker->thread, sleep).sleeps)
        return 0;
    return waker->thread;
}
