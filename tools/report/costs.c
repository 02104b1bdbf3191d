#include "report/costs.h"

void costs_finish(struct costs *costs)
{
    vec_finish(&costs->items);
    map_finish(&costs->ids);
    *costs = (struct costs){0};
}

void ranking_finish(struct ranking *ranking)
{
    vec_finish(&ranking->items);
    map_finish(&ranking->ids);
}
