#include "report/overview.h"

static void closeup_finish(struct closeup *closeup)
{
    vec_foreach (lane, &closeup->lanes)
        vec_finish(&lane->spans);
    vec_finish(&closeup->lanes);
    vec_finish(&closeup->path);
    costs_finish(&closeup->costs);
}

static void series_overview_finish(struct series_overview *series)
{
    vec_foreach (bucket, &series->buckets)
        costs_finish(&bucket->costs);
    vec_foreach (closeup, &series->closeups)
        closeup_finish(closeup);
    vec_finish(&series->buckets);
    vec_finish(&series->closeups);
}

void overview_finish(struct overview *overview)
{
    vec_foreach (process, &overview->processes) {
        vec_foreach (series, &process->series)
            series_overview_finish(series);
        vec_foreach (counter, &process->counters)
            vec_finish(&counter->values);
        vec_finish(&process->series);
        vec_finish(&process->counters);
    }
    vec_finish(&overview->processes);
}
