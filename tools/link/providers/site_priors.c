#include "link/providers/site_priors.h"

#include "link/index/sleep_kind.h"

#define MOST_STUDIED 96
#define LEAST_HABIT_SLEEPS 10.0
#define ROUNDS 12
/* The odds that come with a candidate count as much as this many sleeps. */
#define PRIOR_SLEEPS 0.5

struct usual_waker {
    thread_id pool;
    double sleeps;
};

struct wait_site {
    state_list sleeps; /* spread over the run, until it is studied */
    size_t seen;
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
    map_finish(&priors->studied_pools);
}

/* A site is a stack. The sleeps that have none are told apart by the Vulkan call that they are in.
 */
static struct wait_site *site_of(struct site_priors *priors, const struct link_context *context,
                                 const struct thread_state *sleep)
{
    const struct lookup *lookup = context->lookup;
    thread_id pool = pool_of(context->pools, sleep->thread);
    int64_t since_ns;
    const struct indexed_slice *call =
        sleep->stack ? NULL
                     : slice_index_before(&lookup->calls, sleep->thread, sleep->end_ns, &since_ns);
    uint64_t key =
        (uint64_t)sleep->stack << 32 | (call ? lookup_slice(lookup, call->slice)->name : 0);

    if (!map_get(&priors->site_ids, key, pool)) {
        vec_push(&priors->sites, (struct wait_site){0});
        map_put(&priors->site_ids, key, pool, (uint32_t)priors->sites.count);
    }
    return &priors->sites.items[map_get(&priors->site_ids, key, pool) - 1];
}

/* Reservoir sampling, by a fixed hash so that a capture always gives the same report. */
static void offer(struct wait_site *site, const struct thread_state *sleep)
{
    uint64_t seen = ++site->seen;
    uint64_t index = ((seen * UINT64_C(0x9e3779b97f4a7c15)) >> 24) % seen;

    if (site->sleeps.count < MOST_STUDIED)
        vec_push(&site->sleeps, sleep);
    else if (index < MOST_STUDIED)
        site->sleeps.items[index] = sleep;
}

static void find_sites(struct site_priors *priors, const struct link_context *context,
                       thread_id pool)
{
    for (thread_id thread = pool; thread; thread = context->pools->threads[thread].next) {
        struct thread_state_range states =
            schedule_states(&context->lookup->timeline->schedule, thread, 0, INT64_MAX);

        for (const struct thread_state *state = states.items; states.count--; state++) {
            if (state->kind == THREAD_ASLEEP && sleep_can_have_waker(state))
                offer(site_of(priors, context, state), state);
        }
    }
    map_put(&priors->studied_pools, pool, 0, 1);
}

static size_t waker_index(struct wait_site *site, thread_id pool)
{
    size_t index = 0;

    while (index < site->wakers.count && site->wakers.items[index].pool != pool)
        index++;
    if (index == site->wakers.count)
        vec_push(&site->wakers, (struct usual_waker){pool, 0});
    return index;
}

/* What a pool has done is shared among those of its threads that were at hand. */
struct weighed {
    size_t waker;
    double base_odds, pool_share, likelihood, posterior;
    bool begins_sleep;
};

typedef VEC(struct weighed) weighed_list;

static struct weighed weigh(struct wait_site *site, const struct pools *pools,
                            const struct waker_candidate *candidate)
{
    return (struct weighed){.waker = waker_index(site, pool_of(pools, candidate->thread)),
                            .base_odds = PRIOR_SLEEPS * candidate->odds,
                            .pool_share = candidate->pool_share,
                            .likelihood = candidate->likelihood,
                            .begins_sleep = !candidate->thread};
}

static double odds_of(const struct wait_site *site, const struct weighed *each)
{
    return (each->base_odds + site->wakers.items[each->waker].sleeps) * each->pool_share;
}

/* One round of expectation-maximisation. */
static void share_out(struct wait_site *site, weighed_list *all)
{
    for (size_t first = 0, end; first < all->count; first = end) {
        double total = 0;

        for (end = first; end == first || (end < all->count && !all->items[end].begins_sleep);
             end++) {
            all->items[end].posterior =
                odds_of(site, &all->items[end]) * all->items[end].likelihood;
            total += all->items[end].posterior;
        }
        for (size_t i = first; i < end; i++)
            all->items[i].posterior /= total;
    }
    vec_foreach (waker, &site->wakers)
        waker->sleeps = 0;
    vec_foreach (each, all)
        site->wakers.items[each->waker].sleeps += each->posterior;
}

static void study(struct wait_site *site, struct candidates *candidates)
{
    candidate_list list = {0};
    weighed_list all = {0};

    vec_foreach (sleep, &site->sleeps) {
        struct wait wait = wait_of_sleep(*sleep);

        list.count = 0;
        candidates_add(candidates, &wait, &list);
        vec_foreach (candidate, &list)
            vec_push(&all, weigh(site, candidates->context.pools, candidate));
    }
    for (int round = 0; round < ROUNDS; round++)
        share_out(site, &all);
    vec_finish(&all);
    vec_finish(&list);
    vec_finish(&site->sleeps);
}

void site_priors_apply(struct site_priors *priors, struct candidates *candidates,
                       const struct thread_state *sleep, candidate_list *list)
{
    const struct link_context *context = &candidates->context;
    thread_id pool = pool_of(context->pools, sleep->thread);

    if (!map_get(&priors->studied_pools, pool, 0))
        find_sites(priors, context, pool);

    struct wait_site *site = site_of(priors, context, sleep);
    if (site->sleeps.count)
        study(site, candidates);

    /* Where a pool wakes a thread that passes the word on at once, the two share the credit. */
    double habit_sleeps = 0;
    vec_foreach (candidate, list) {
        struct weighed weighed = weigh(site, context->pools, candidate);
        double sleeps = site->wakers.items[weighed.waker].sleeps;

        candidate->odds = odds_of(site, &weighed);
        candidate->is_habitual = candidate->thread && sleeps >= LEAST_HABIT_SLEEPS;
        habit_sleeps += candidate->is_habitual ? sleeps * candidate->pool_share : 0;
    }
    vec_foreach (candidate, list)
        candidate->is_habitual &= habit_sleeps >= (double)MIN(site->seen, MOST_STUDIED) / 2;
}
