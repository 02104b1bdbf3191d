#include "link/providers/site_priors.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"

#define MOST_STUDIED 96
#define ROUNDS 12
/* The odds that come with a candidate count as much as this many sleeps. */
#define PRIOR_SLEEPS 0.5
/* A waker that explains this much of a site is taken to be its only one, wherever it is near. */
#define SOLE_SHARE 0.7
#define SOLE_LEAST_SLEEPS 4
#define SOLE_FACTOR 30
/* Short sleeps are so many that some will meet any thread by chance. */
#define RARE_SHARE 0.04

struct usual_waker {
    thread_id waker;
    double sleeps;
};

struct wake_site {
    state_list sleeps; /* spread over the run, until it is studied */
    size_t seen, studied;
    VEC(struct usual_waker) wakers;
};

void site_priors_finish(struct site_priors *priors)
{
    vec_foreach (site, &priors->sites) {
        vec_finish(&site->sleeps);
        vec_finish(&site->wakers);
    }
    vec_finish(&priors->sites);
    map_finish(&priors->site_ids);
    map_finish(&priors->studied_threads);
}

/* A site is a stack. The sleeps that have none are told apart by the Vulkan call that they are in.
 */
static struct wake_site *site_of(struct site_priors *priors, const struct lookup *lookup,
                                 const struct thread_state *sleep)
{
    int64_t since_ns;
    const struct indexed_slice *call =
        sleep->stack ? NULL
                     : slice_index_before(&lookup->calls, sleep->thread, sleep->end_ns, &since_ns);
    uint64_t key =
        (uint64_t)sleep->stack << 32 | (call ? lookup_slice(lookup, call->slice)->name : 0);

    if (!map_get(&priors->site_ids, key, sleep->thread)) {
        vec_push(&priors->sites, (struct wake_site){0});
        map_put(&priors->site_ids, key, sleep->thread, (uint32_t)priors->sites.count);
    }
    return &priors->sites.items[map_get(&priors->site_ids, key, sleep->thread) - 1];
}

/* Reservoir sampling, by a fixed hash so that a capture always gives the same report. */
static void offer(struct wake_site *site, const struct thread_state *sleep)
{
    uint64_t seen = ++site->seen;
    uint64_t index = ((seen * UINT64_C(0x9e3779b97f4a7c15)) >> 24) % seen;

    if (site->sleeps.count < MOST_STUDIED)
        vec_push(&site->sleeps, sleep);
    else if (index < MOST_STUDIED)
        site->sleeps.items[index] = sleep;
}

static void find_sites(struct site_priors *priors, const struct lookup *lookup, thread_id thread)
{
    struct thread_state_range states =
        schedule_states(&lookup->timeline->schedule, thread, 0, INT64_MAX);

    for (size_t i = 0; i < states.count; i++) {
        if (states.items[i].kind == THREAD_ASLEEP && sleep_can_have_waker(&states.items[i]))
            offer(site_of(priors, lookup, &states.items[i]), &states.items[i]);
    }
    map_put(&priors->studied_threads, thread, 0, 1);
}

static size_t waker_index(struct wake_site *site, thread_id waker)
{
    size_t index = 0;

    while (index < site->wakers.count && site->wakers.items[index].waker != waker)
        index++;
    if (index == site->wakers.count)
        vec_push(&site->wakers, (struct usual_waker){waker, 0});
    return index;
}

static double odds_at(struct wake_site *site, const struct waker_candidate *candidate)
{
    size_t index = waker_index(site, candidate->thread);

    return PRIOR_SLEEPS * candidate->odds + site->wakers.items[index].sleeps;
}

/* One round of expectation-maximisation. Each sleep's candidates begin with nobody. */
static void share_out(struct wake_site *site, const candidate_list *all, double *shares)
{
    for (size_t first = 0, end; first < all->count; first = end) {
        double total = 0;

        for (end = first; end == first || (end < all->count && all->items[end].thread); end++) {
            shares[end] = odds_at(site, &all->items[end]) * all->items[end].likelihood;
            total += shares[end];
        }
        for (size_t i = first; i < end; i++)
            shares[i] /= total;
    }
    vec_foreach (waker, &site->wakers)
        waker->sleeps = 0;
    for (size_t i = 0; i < all->count; i++) {
        size_t index = waker_index(site, all->items[i].thread);
        site->wakers.items[index].sleeps += shares[i];
    }
}

static void study(struct wake_site *site, struct candidates *candidates)
{
    candidate_list all = {0};

    vec_foreach (sleep, &site->sleeps)
        candidates_add(candidates, *sleep, &all);

    double *shares = xcalloc(all.count, sizeof(*shares));
    for (int round = 0; round < ROUNDS; round++)
        share_out(site, &all, shares);
    site->studied = site->sleeps.count;
    free(shares);
    vec_finish(&all);
    vec_finish(&site->sleeps);
}

void site_priors_apply(struct site_priors *priors, struct candidates *candidates,
                       const struct thread_state *sleep, candidate_list *list)
{
    if (!map_get(&priors->studied_threads, sleep->thread, 0))
        find_sites(priors, candidates->lookup, sleep->thread);

    struct wake_site *site = site_of(priors, candidates->lookup, sleep);
    if (site->sleeps.count)
        study(site, candidates);
    vec_foreach (candidate, list) {
        candidate->odds = odds_at(site, candidate);
        if (candidate->thread && site->studied >= SOLE_LEAST_SLEEPS &&
            candidate->odds >= SOLE_SHARE * (double)site->studied)
            candidate->odds *= SOLE_FACTOR;
        else if (candidate->thread && !sleep_was_read(sleep) && site->seen > MOST_STUDIED &&
                 candidate->odds < RARE_SHARE * (double)site->studied)
            candidate->odds = 0;
    }
}
