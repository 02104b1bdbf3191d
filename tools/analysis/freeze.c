#include "analysis/freeze.h"

#include "util/alloc.h"

#define LEAST_FREEZE_NS NS_PER_S

void freeze_find(struct freeze *freeze, struct walker *walker, const series_list *all_series)
{
    const struct lookup *lookup = &walker->lookup;
    const struct frame_row *last = NULL;

    vec_foreach (series, all_series) {
        if (!last || vec_last(&series->all)->end_ns > last->end_ns)
            last = vec_last(&series->all);
    }
    if (!last)
        return;

    process_id process = all_series->items->process;
    int64_t end_ns = lookup->timeline->processes.items[process].cut_off_ns;
    int64_t watched_until_ns = lookup->timeline->processes.items[process].watched_until_ns;
    if (end_ns - last->end_ns < LEAST_FREEZE_NS || lookup->scope.window.end_ns <= last->end_ns ||
        lookup_has_loss(lookup, process, last->end_ns, last->end_ns + LEAST_FREEZE_NS))
        return;

    struct costs costs = {0};
    struct path path = {0};
    path_since(&path, walker, last->end_ns,
               (struct point){.time_ns = end_ns, .thread = last->frame->thread});
    costs_add_path(&costs, walker, &path, 1);
    ranking_of_costs(&freeze->costs, walker, &costs);
    freeze->kept_ms = (double)(end_ns - last->end_ns) / NS_PER_MS;
    freeze->ms = (double)(MAX(end_ns, watched_until_ns) - last->end_ns) / NS_PER_MS;

    double inferred_ns = 0;
    vec_foreach (cost, &costs.items)
        inferred_ns += cost->inferred_ns;
    freeze->inferred = inferred_ns > freeze->kept_ms * NS_PER_MS / 2;
    path_finish(&path);
    costs_finish(&costs);
}
