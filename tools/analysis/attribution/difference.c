#include "analysis/attribution/difference.h"

/* Of a pool, to find what one of its threads usually does. */
#define MOST_THREADS_TRIED 8
#define MOST_FRAMES_WATCHED 16
/* Of the extra time. */
#define LEAST_STUDIED_SHARE 0.03
#define LEAST_EXPLAINED_SHARE 0.4

void frame_set_spread(frame_set *chosen, const struct frame_row *rows, size_t count, size_t most)
{
    size_t ordinary = 0, seen = 0;

    for (size_t i = 0; i < count; i++)
        ordinary += frame_is_ordinary(&rows[i]);
    for (size_t i = 0; i < count; i++) {
        if (frame_is_ordinary(&rows[i]) && seen++ * most >= chosen->count * ordinary)
            vec_push(chosen, &rows[i]);
    }
}

/* `costs` are of `analysis`, and `sums` of the one that the counterparts lead to. */
static void add_by_pool(struct costs *sums, const struct analysis *analysis,
                        struct counterparts *counterparts, const struct costs *costs)
{
    vec_foreach (cost, &costs->items) {
        struct cost pooled = *cost;
        pooled.executor =
            counterparts_own_executor(counterparts, analysis_pool_of(analysis, cost->executor));
        pooled.stack = counterparts_own_stack(counterparts, cost->stack);
        costs_add(sums, pooled, 1);
    }
}

static void add_paths(struct analysis *analysis, const struct series *series, enum measure measure,
                      const frame_set *frames, struct costs *costs, struct path *all)
{
    struct path path = {0};

    vec_foreach (row, frames) {
        series_path(&path, analysis, series, *row, measure);
        costs_add_path(costs, analysis, &path, 1.0 / (double)frames->count);
        if (all) {
            vec_append(&all->steps, path.steps.items, path.steps.count);
            vec_append(&all->shared, path.shared.items, path.shared.count);
        }
    }
    path_finish(&path);
}

/* What one thread of the pool, or the queue, does in a usual frame. */
static void find_usual_work(struct costs *work, const struct difference *difference,
                            struct analysis *analysis, struct executor own_pool)
{
    struct executor pool = counterparts_other_executor(difference->counterparts, own_pool);
    const struct pool_member *threads = analysis->graph->pools.threads;
    size_t count = pool.queue ? 1 : MIN(threads[pool.thread].size, MOST_THREADS_TRIED);
    double factor = 1.0 / (double)(count * difference->usual->count);
    struct costs each = {0};

    for (size_t i = 0; i < count; i++, pool.thread = threads[pool.thread].next) {
        vec_foreach (row, difference->usual)
            costs_add_work(&each, analysis, pool, (*row)->begin_ns, (*row)->end_ns, factor);
    }
    add_by_pool(work, analysis, difference->counterparts, &each);
    costs_finish(&each);
}

static double total_of(const struct costs *costs, const struct cost *sum)
{
    double ns = 0;

    vec_foreach (cost, &costs->items)
        ns += cost_is_part_of(cost, sum) ? cost->ns : 0;
    return ns;
}

/* Work that every frame does is usually hidden behind other work, and a hitch lays it bare. It is
 * no less usual for that. So with `all_work` the baseline is all of it, and not just that on the
 * path. Returns the extra time that then remains. */
static double subtract(struct difference *difference, struct analysis *analysis,
                       const struct costs *sums, double least_ns, bool all_work)
{
    double explained_ns = 0;

    costs_finish(&difference->baseline);
    costs_finish(&difference->extra);
    vec_foreach (sum, &sums->items) {
        const struct costs *usual = &difference->usual_path;
        struct costs work = {0};
        if (sum->ns < least_ns)
            break;

        if (all_work && (sum->cause == CAUSE_CPU || sum->cause == CAUSE_GPU))
            find_usual_work(&work, difference, difference_usual_analysis(difference, analysis),
                            sum->executor);
        if (total_of(&work, sum) > total_of(usual, sum))
            usual = &work;
        explained_ns += MAX(sum->ns - total_of(usual, sum), 0);
        vec_foreach (cost, &difference->own.items) {
            if (cost_is_part_of(cost, sum))
                costs_add(&difference->extra, *cost, 1);
        }
        vec_foreach (cost, &usual->items) {
            if (!cost_is_part_of(cost, sum))
                continue;
            costs_add(&difference->extra, *cost, -1);
            costs_add(&difference->baseline, *cost, 1);
        }
        costs_finish(&work);
    }
    return explained_ns;
}

static void add_sighting(struct difference *difference, const struct profile *profile,
                         stack_id usual)
{
    struct map *sightings = &difference->sightings;

    for (stack_id stack = counterparts_own_stack(difference->counterparts, usual); stack;
         stack = profile_caller(profile, stack)) {
        uint64_t function = function_key(profile, stack);
        map_put(sightings, function, 0, map_get(sightings, function, 0) + 1);
    }
}

static void add_sightings(struct difference *difference, struct analysis *analysis,
                          struct executor executor)
{
    const struct timeline *timeline = difference_usual_analysis(difference, analysis)->timeline;
    thread_id thread = counterparts_other_executor(difference->counterparts, executor).thread;

    for (size_t i = 0; i < MIN(difference->usual->count, MOST_FRAMES_WATCHED); i++) {
        const struct frame_row *row = difference->usual->items[i];
        struct sample_range samples =
            profile_samples(&timeline->profile, thread, row->begin_ns, row->end_ns);
        struct thread_state_range states =
            schedule_states(&timeline->schedule, thread, row->begin_ns, row->end_ns);

        for (size_t at = 0; at < samples.count; at++)
            add_sighting(difference, &analysis->report->stacks, samples.items[at].stack);
        for (size_t at = 0; at < states.count; at++)
            add_sighting(difference, &analysis->report->stacks, states.items[at].stack);
    }
}

void difference_init(struct difference *difference, struct analysis *analysis,
                     const struct series *series, enum measure measure, const frame_set *slow,
                     const frame_set *usual, struct counterparts *counterparts, double extra_ns)
{
    struct costs usual_by_thread = {0}, sums = {0};
    double least_ns = LEAST_STUDIED_SHARE * extra_ns;

    *difference = (struct difference){series, measure, slow, usual, .counterparts = counterparts};

    struct analysis *usual_analysis = difference_usual_analysis(difference, analysis);
    add_paths(usual_analysis, difference_usual_series(difference), measure, usual, &usual_by_thread,
              NULL);
    add_paths(analysis, series, measure, slow, &difference->by_thread, &difference->path);
    add_by_pool(&difference->usual_path, usual_analysis, counterparts, &usual_by_thread);
    add_by_pool(&difference->own, analysis, NULL, &difference->by_thread);
    costs_sum_executors(&sums, &difference->own);

    /* If nobody did more than usual, then usual work has failed to overlap. */
    if (subtract(difference, analysis, &sums, least_ns, usual->count) <
        LEAST_EXPLAINED_SHARE * extra_ns)
        subtract(difference, analysis, &sums, least_ns, false);
    costs_sum_executors(&sums, &difference->by_thread);
    for (size_t i = 0; i < MIN(sums.items.count, MOST_THREADS_TRIED); i++)
        add_sightings(difference, analysis, sums.items.items[i].executor);
    costs_finish(&usual_by_thread);
    costs_finish(&sums);
}

void difference_finish(struct difference *difference)
{
    path_finish(&difference->path);
    costs_finish(&difference->by_thread);
    costs_finish(&difference->own);
    costs_finish(&difference->usual_path);
    costs_finish(&difference->baseline);
    costs_finish(&difference->extra);
    map_finish(&difference->sightings);
}
