#include "analysis/summary/startup.h"

#include <math.h>

#include "analysis/critical_path/rankings.h"
#include "analysis/frames/loaders.h"
#include "analysis/frames/loading.h"
#include "analysis/summary/cost_owner.h"

static int compare_parts(const void *a, const void *b)
{
    const struct owner_part *left = a, *right = b;

    return left->ms != right->ms ? COMPARE(right->ms, left->ms)
                                 : COMPARE(left->owner, right->owner);
}

static void split_by_owner(struct load *load, struct analysis *analysis, const struct costs *costs)
{
    struct costs owned[OWNER_COUNT] = {0};

    vec_foreach (cost, &costs->items)
        costs_add(&owned[cost_owner(analysis, cost)], *cost, 1);
    for (enum owner owner = 0; owner < OWNER_COUNT; owner++) {
        struct owner_part part = {.owner = owner};

        ranking_of_costs(&part.functions, analysis, &owned[owner]);
        costs_finish(&owned[owner]);
        vec_foreach (function, &part.functions.items)
            part.ms += function->ms;
        if (part.functions.items.count)
            vec_push(&load->owners, part);
        else
            ranking_finish(&part.functions);
    }
    vec_sort(&load->owners, compare_parts);
}

static void add_path(struct costs *costs, struct analysis *analysis, thread_id thread,
                     int64_t begin_ns, int64_t end_ns)
{
    struct path path = {0};

    path_since(&path, analysis, begin_ns, (struct point){.time_ns = end_ns, .thread = thread});
    costs_add_path(costs, analysis, &path, 1);
    path_finish(&path);
}

/* A frame that is quick, or that only keeps its pace, is not what the player waits for. */
static bool waits_for_loader(const struct frame_row *row)
{
    float ms = row->ms[MEASURE_FRAME];

    return row->loader && (ms < LOADING_BUSY_MS ||
                           row->cause_ms[CAUSE_BLOCKED] + row->cause_ms[CAUSE_PRESENT] > ms / 2);
}

static void add_paths(struct costs *costs, struct analysis *analysis, const struct load *load,
                      thread_id presenter)
{
    int64_t since_ns = load->begin_ns;

    for (const struct frame_row *row = load->first_row; row && row <= load->last_row; row++) {
        if (!waits_for_loader(row))
            continue;

        add_path(costs, analysis, presenter, since_ns, row->begin_ns);
        since_ns = loader_end_ns(analysis->lookup, row);
        add_path(costs, analysis, row->loader, row->begin_ns, since_ns);
    }
    add_path(costs, analysis, presenter, since_ns, load->end_ns);
}

static void add_load(load_list *loads, struct analysis *analysis, struct load load,
                     const struct frame_row *last)
{
    struct costs costs = {0};

    load.end_ns = last->end_ns;
    if (!lookup_has_omission(analysis->lookup,
                             lookup_process_of(analysis->lookup, last->frame->thread),
                             load.begin_ns, load.end_ns))
        add_paths(&costs, analysis, &load, last->frame->thread);
    split_by_owner(&load, analysis, &costs);
    vec_push(loads, load);
    costs_finish(&costs);
}

static void add_screen(load_list *loads, struct analysis *analysis, const struct series *series,
                       const struct frame_row *first, const struct frame_row *last)
{
    struct load load = {LOAD_MIDDLE, first, last,
                        .begin_ns = frame_is_timed(first) ? first->begin_ns : first->end_ns};

    if (first == series->all.items)
        load.place = LOAD_START;
    else if (last == vec_last(&series->all))
        load.place = LOAD_END;
    for (const struct frame_row *row = first; row <= last; row++)
        load.longest_ms = fmax(load.longest_ms, (double)row->ms[MEASURE_FRAME]);
    if (scope_overlaps(analysis->scope, load.begin_ns, last->end_ns))
        add_load(loads, analysis, load, last);
}

void startup_find(load_list *loads, struct analysis *analysis, const struct series *series)
{
    const struct frame_row *rows = series->all.items;
    int64_t started_ns = analysis->timeline->processes.items[series->process].started_ns;

    if (started_ns && started_ns < rows->end_ns && !rows->frame->number &&
        !rows->frame->inferred_submits && series->rows.items == rows)
        add_load(loads, analysis, (struct load){LOAD_LAUNCH, .begin_ns = started_ns}, rows);
    for (size_t first = 0, end; first < series->all.count; first = end) {
        end = rows_stretch_end(&series->all, first);
        if (rows[first].is_loading)
            add_screen(loads, analysis, series, &rows[first], &rows[end - 1]);
    }
}
