#include "analysis/diff/cost_changes.h"

#include <math.h>

#include "util/time.h"

/* Of the mean frame. */
#define LEAST_PATH_SHARE 0.03
#define LEAST_CHANGE_SHARE 0.01
/* Of the thing's own time. */
#define LEAST_OWN_SHARE 0.1

/* Ids differ between two timelines, so things are matched by name. */
struct matching {
    cost_change_list *changes;
    struct analysis *analysis; /* of the side that is being added */
    struct strtab names;
    struct map ids, executors_on_path;
};

static const struct distribution *times_of(const struct side *side)
{
    return &side->series->measures[MEASURE_FRAME];
}

static string_id executor_key(struct matching *matching, const struct side *side,
                              struct executor executor)
{
    return strtab_add(&matching->names, report_executor_name(side->report, executor));
}

static void note_executors(struct matching *matching, const struct side *side)
{
    double all_ns = times_of(side)->mean * (double)times_of(side)->count * NS_PER_MS;
    struct costs sums = {0};

    costs_sum_executors(&sums, &side->process->path_costs);
    vec_foreach (sum, &sums.items) {
        if (sum->ns >= LEAST_PATH_SHARE * all_ns)
            map_put(&matching->executors_on_path, executor_key(matching, side, sum->executor), 0,
                    1);
    }
    costs_finish(&sums);
}

static void add_work(struct matching *matching, struct costs *costs, const struct side *side,
                     struct executor executor, process_id process)
{
    if (process == side->process->process &&
        map_get(&matching->executors_on_path, executor_key(matching, side, executor), 0))
        costs_add_work(costs, matching->analysis, executor, side->series->rows.items->end_ns,
                       vec_last(&side->series->rows)->end_ns, 1);
}

static void gather(struct matching *matching, struct costs *costs, const struct side *side)
{
    const struct timeline *timeline = side->report->timeline;

    vec_foreach (cost, &side->process->path_costs.items) {
        if (cost->cause != CAUSE_GPU &&
            (cost->cause != CAUSE_CPU || !timeline->schedule.states.count))
            costs_add(costs, *cost, 1);
    }
    for (thread_id id = 1; id < timeline->threads.count; id++)
        add_work(matching, costs, side, (struct executor){.thread = id},
                 timeline->threads.items[id].process);
    for (queue_id id = 1; id <= timeline->graphics.queues.count; id++)
        add_work(matching, costs, side, (struct executor){.queue = id},
                 timeline->graphics.queues.items[id - 1].process);
}

static void add_side(struct matching *matching, const struct side *side, struct analysis *analysis,
                     int index)
{
    struct ranking ranking = {0};
    struct costs costs = {0};

    matching->analysis = analysis;
    gather(matching, &costs, side);
    ranking_of_costs(&ranking, matching->analysis, &costs);
    vec_foreach (item, &ranking.items) {
        string_id name = strtab_add(&matching->names, report_text(side->report, item->name));

        if (!map_get(&matching->ids, name, item->cause)) {
            vec_push(matching->changes, (struct cost_change){item->cause, {0}, *item, index});
            map_put(&matching->ids, name, item->cause, (uint32_t)matching->changes->count);
        }
        matching->changes->items[map_get(&matching->ids, name, item->cause) - 1].ms[index] +=
            item->ms / (double)times_of(side)->count;
    }
    ranking_finish(&ranking);
    costs_finish(&costs);
}

static double size_ms(const struct cost_change *change)
{
    return fabs(change->ms[1] - change->ms[0]);
}

static int compare_changes(const void *a, const void *b)
{
    return COMPARE(size_ms(b), size_ms(a));
}

void cost_changes_find(cost_change_list *changes, const struct side *sides,
                       struct analysis *const *analyses)
{
    struct matching matching = {.changes = changes};
    size_t kept = 0;

    note_executors(&matching, &sides[0]);
    note_executors(&matching, &sides[1]);
    add_side(&matching, &sides[1], analyses[1], 1);
    add_side(&matching, &sides[0], analyses[0], 0);
    vec_foreach (change, changes) {
        if (size_ms(change) >=
            fmax(LEAST_CHANGE_SHARE * times_of(&sides[0])->mean, LEAST_OWN_SHARE * change->ms[0]))
            changes->items[kept++] = *change;
    }
    changes->count = kept;
    vec_sort(changes, compare_changes);
    strtab_finish(&matching.names);
    map_finish(&matching.ids);
    map_finish(&matching.executors_on_path);
}
