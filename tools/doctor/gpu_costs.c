#include "doctor/gpu_costs.h"

#include <math.h>
#include <string.h>

#include "analysis/base/statistics.h"
#include "doctor/probe/protocol.h"
#include "record/capture/folder.h"
#include "util/alloc.h"

struct bench {
    struct trials *trials;
    const char *probe, *queue;
    struct gpu_costs costs;
    number_list bare[WORK_COUNT], added[WORK_COUNT];
};

static double count_timed_labels(const struct trial *trial)
{
    struct timeline timeline;
    size_t count = 0;

    timeline_init(&timeline);
    trial_read_timeline(trial, &timeline);
    vec_foreach (slice, &timeline.slices)
        count += slice->category == CATEGORY_GPU_LABEL && !(slice->flags & SLICE_INFERRED);
    timeline_finish(&timeline);
    return (double)count;
}

static void run_once(struct bench *bench, enum trial_mode mode, double times_ns[WORK_COUNT])
{
    bool has_layer = mode == TRIAL_WITH_LAYER;
    struct trial trial;

    trial_init(&trial, bench->trials, mode, bench->probe, "costs", bench->queue);

    char *at = strstr(trial.output, PROBE_COSTS_LINE);
    if (trial.status || !at) {
        bench->costs.fault =
            has_layer ? trial_blame(&trial, bench->trials, bench->probe, "costs", bench->queue)
                      : trial_failure(&trial);
    } else if (folder_has_sideband(trial.capture) != has_layer) {
        bench->costs.fault =
            xstrdup(has_layer ? "the layer was not loaded"
                              : "the layer cannot be switched off; unset VK_INSTANCE_LAYERS");
    } else {
        at += strlen(PROBE_COSTS_LINE);
        for (size_t i = 0; i < WORK_COUNT; i++)
            times_ns[i] = strtod(at, &at);

        double label_count = strtod(at, NULL);
        if (has_layer && label_count > 0 && isnan(bench->costs.timed_label_share))
            bench->costs.timed_label_share = count_timed_labels(&trial) / label_count;
    }
    trial_finish(&trial);
}

/* Each goes first in every other pair, so that a GPU that is warming up favours neither. */
static void run_pair(struct bench *bench, bool bare_first)
{
    double bare_ns[WORK_COUNT] = {0}, layer_ns[WORK_COUNT] = {0};

    for (int turn = 0; turn < 2 && !bench->costs.fault; turn++) {
        bool is_bare = bare_first == !turn;
        run_once(bench, is_bare ? TRIAL_BARE : TRIAL_WITH_LAYER, is_bare ? bare_ns : layer_ns);
    }
    for (size_t i = 0; i < WORK_COUNT; i++) {
        vec_push(&bench->bare[i], bare_ns[i]);
        vec_push(&bench->added[i], layer_ns[i] - bare_ns[i]);
    }
}

struct gpu_costs gpu_costs_measure(struct trials *trials, const char *probe, const char *queue,
                                   unsigned pair_count)
{
    struct bench bench = {trials, probe, queue, .costs.timed_label_share = (double)NAN};

    for (unsigned pair = 0; pair < pair_count && !bench.costs.fault; pair++)
        run_pair(&bench, pair % 2 == 0);
    for (size_t i = 0; i < WORK_COUNT; i++) {
        numbers_sort(&bench.bare[i]);
        numbers_sort(&bench.added[i]);
        bench.costs.of[i] = (struct gpu_cost){
            .bare_ns = numbers_quantile(&bench.bare[i], 0.5),
            .added_ns = numbers_quantile(&bench.added[i], 0.5),
            .least_added_ns = numbers_quantile(&bench.added[i], 0),
            .most_added_ns = numbers_quantile(&bench.added[i], 1),
        };
        vec_finish(&bench.bare[i]);
        vec_finish(&bench.added[i]);
    }
    return bench.costs;
}
