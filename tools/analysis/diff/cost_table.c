#include "analysis/diff/cost_table.h"

#include <math.h>

#include "analysis/attribution/counterparts.h"
#include "analysis/critical_path/rankings.h"
#include "util/time.h"

/* Of the mean frame. */
#define LEAST_PATH_SHARE 0.03
#define LEAST_CHANGE_SHARE 0.01
/* Of the thing's own time. */
#define LEAST_OWN_SHARE 0.1

struct table {
    cost_change_list *changes;
    const struct side *sides;
    struct analysis *const *analyses;
    struct map chosen[2]; /* the pools and queues of each side whose work is listed */
    struct strtab names;
    struct map rows; /* by name and cause */
};

/* Of a large capture, only some frames' events are read. */
static double counted_frames(const struct series *series)
{
    size_t count = 0;

    vec_foreach (row, &series->rows)
        count += frame_has_path(row) && !row->is_loading;
    return (double)MAX(count, 1);
}

static void choose_executors(struct table *table, int side)
{
    const struct side *run = &table->sides[side];
    struct analysis *analysis = table->analyses[side];
    double all_ns =
        run->series->measures[MEASURE_FRAME].mean * counted_frames(run->series) * NS_PER_MS;
    struct counterparts counterparts;
    struct costs sums = {0};

    counterparts_init(&counterparts, analysis, run->series, table->analyses[!side],
                      table->sides[!side].series);
    vec_foreach (cost, &run->process->path_costs.items)
        costs_add(&sums,
                  (struct cost){cost->ns, .executor = analysis_pool_of(analysis, cost->executor)},
                  1);
    vec_foreach (sum, &sums.items) {
        if (sum->ns < LEAST_PATH_SHARE * all_ns)
            continue;

        struct executor other = counterparts_other_executor(&counterparts, sum->executor);
        map_put(&table->chosen[side], sum->executor.thread, sum->executor.queue, 1);
        map_put(&table->chosen[!side], other.thread, other.queue, 1);
    }
    costs_finish(&sums);
    counterparts_finish(&counterparts);
}

static void add_work(const struct table *table, struct costs *costs, int side,
                     struct executor executor, process_id process)
{
    const struct series *series = table->sides[side].series;
    struct executor pool = analysis_pool_of(table->analyses[side], executor);

    if (process != series->process || !map_get(&table->chosen[side], pool.thread, pool.queue))
        return;
    for (size_t first = 0, end; first < series->rows.count; first = end) {
        const struct frame_row *rows = series->rows.items;

        end = rows_stretch_end(&series->rows, first);
        if (!rows[first].is_loading)
            costs_add_work(costs, table->analyses[side], executor,
                           rows[first ? first - 1 : 0].end_ns, rows[end - 1].end_ns, 1);
    }
}

static void gather(const struct table *table, struct costs *costs, int side)
{
    const struct timeline *timeline = table->analyses[side]->timeline;

    vec_foreach (cost, &table->sides[side].process->path_costs.items) {
        if (cost->cause != CAUSE_GPU &&
            (cost->cause != CAUSE_CPU || !timeline->schedule.states.count))
            costs_add(costs, *cost, 1);
    }
    for (thread_id id = 1; id < timeline->threads.count; id++)
        add_work(table, costs, side, (struct executor){.thread = id},
                 timeline->threads.items[id].process);
    for (queue_id id = 1; id <= timeline->graphics.queues.count; id++)
        add_work(table, costs, side, (struct executor){.queue = id},
                 timeline->graphics.queues.items[id - 1].process);
}

static void add_side(struct table *table, int side)
{
    const struct side *run = &table->sides[side];
    double frame_count = counted_frames(run->series);
    struct ranking ranking = {0};
    struct costs costs = {0};

    gather(table, &costs, side);
    ranking_of_costs(&ranking, table->analyses[side], &costs);
    vec_foreach (item, &ranking.items) {
        string_id name = strtab_add(&table->names, report_text(run->report, item->name));

        if (!map_get(&table->rows, name, item->cause)) {
            vec_push(table->changes, (struct cost_change){item->cause, {0}, *item, side});
            map_put(&table->rows, name, item->cause, (uint32_t)table->changes->count);
        }
        table->changes->items[map_get(&table->rows, name, item->cause) - 1].ms[side] +=
            item->ms / frame_count;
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

void cost_table_fill(cost_change_list *changes, const struct side sides[2],
                     struct analysis *const analyses[2])
{
    struct table table = {changes, sides, .analyses = analyses};
    double least_ms = LEAST_CHANGE_SHARE * sides[0].series->measures[MEASURE_FRAME].mean;
    size_t kept = 0;

    choose_executors(&table, 0);
    choose_executors(&table, 1);
    add_side(&table, 1);
    add_side(&table, 0);
    vec_foreach (change, changes) {
        if (size_ms(change) >= fmax(least_ms, LEAST_OWN_SHARE * change->ms[0]))
            changes->items[kept++] = *change;
    }
    changes->count = kept;
    vec_sort(changes, compare_changes);
    strtab_finish(&table.names);
    map_finish(&table.rows);
    map_finish(&table.chosen[0]);
    map_finish(&table.chosen[1]);
}
