#include "link/providers/inference.h"

#include "link/index/sleep_kind.h"
#include "util/alloc.h"

/* Of the likeliest candidate's weight. */
#define MIN_CHAIN_SHARE 0.1

void inference_init(struct inference *inference, struct link_context context)
{
    *inference = (struct inference){0};
    candidates_init(&inference->candidates, context);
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

/* Threads that stir at the same moment mostly do so in a chain. The last of them is then the waker,
 * and if it is not, its own sleep still leads to the one that is. */
static bool are_chained(const struct waker_candidate *best, const struct waker_candidate *other)
{
    return other->thread && weight_of(other) >= MIN_CHAIN_SHARE * weight_of(best) &&
           (other->is_server || best->is_server || (best->had_event && other->passes_on));
}

/* Whether the path would come to the same through either. */
static bool are_alike(const struct pools *pools, const struct waker_candidate *a,
                      const struct waker_candidate *b)
{
    return pool_of(pools, a->thread) == pool_of(pools, b->thread) && a->work == b->work;
}

/* The likeliest of the likeliest kind. */
static const struct waker_candidate *likeliest_thread(const candidate_list *list,
                                                      const struct pools *pools)
{
    const struct waker_candidate *best = NULL;
    double best_weight = 0;

    vec_foreach (candidate, list) {
        double weight = weight_of(candidate);

        vec_foreach (other, list)
            weight += are_alike(pools, candidate, other) ? weight_of(other) : 0;
        if (candidate->thread && (!best || weight > best_weight)) {
            best = candidate;
            best_weight = weight;
        }
    }
    return best;
}

static struct wait_edge choose(const candidate_list *list, const struct pools *pools)
{
    const struct waker_candidate *best = likeliest_thread(list, pools), *last = best;
    double total = 0, alike = 0;

    if (!best)
        return (struct wait_edge){.probability = 1};
    vec_foreach (candidate, list) {
        bool is_chained = are_chained(best, candidate);

        total += weight_of(candidate);
        if (is_chained || candidate->passes_on || (best->passes_on && candidate->had_event) ||
            are_alike(pools, best, candidate))
            alike += weight_of(candidate);
        if (is_chained && candidate->acted_ns > last->acted_ns)
            last = candidate;
    }
    if (alike <= weight_of(list->items))
        return (struct wait_edge){.probability = (float)(weight_of(list->items) / total)};
    return (struct wait_edge){last->acted_ns,
                              last->thread,
                              .source = WAIT_SOURCE_INFERENCE,
                              .probability = (float)(alike / total),
                              .inferred = true,
                              .is_habitual = last->is_habitual};
}

struct wait_edge inference_find(struct inference *inference, const struct wait *wait)
{
    const struct link_context *context = &inference->candidates.context;
    const struct schedule *schedule = &context->lookup->timeline->schedule;

    inference->list.count = 0;
    candidates_add(&inference->candidates, wait, &inference->list);
    bool may_time_out = inference->list.items->odds >= 1;
    /* A server answers whoever asks. */
    if (wait->sleep && !wineserver_is(context->server, wait->thread)) {
        site_priors_apply(&inference->priors, &inference->candidates, wait->sleep,
                          &inference->list);
    } else {
        vec_foreach (candidate, &inference->list)
            candidate->odds *= candidate->pool_share;
    }

    /* A thread that comes and goes had that many chances to meet a timeout by accident. */
    vec_foreach (candidate, &inference->list) {
        if (may_time_out && candidate->thread && !candidate->is_server && candidate->had_event)
            candidate->likelihood /= 1 + (double)activity_during(schedule, candidate->thread,
                                                                 wait->begin_ns, wait->end_ns)
                                             .sleeps;
    }

    struct wait_edge edge = choose(&inference->list, context->pools);
    edge.is_habitual =
        edge.is_habitual && schedule_state_at(schedule, edge.thread, wait->begin_ns - 1);
    return edge;
}
