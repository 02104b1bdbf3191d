#include "analysis/base/tally.h"

void tally_add(struct tally *tally, uint32_t id, int64_t amount)
{
    if (!id)
        return;
    if (!map_get(&tally->ids, id, 0)) {
        vec_push(&tally->sums, 0);
        map_put(&tally->ids, id, 0, (uint32_t)tally->sums.count);
    }

    int64_t *sum = &tally->sums.items[map_get(&tally->ids, id, 0) - 1];
    *sum += amount;
    tally->total += amount;
    if (*sum > tally->winner_sum) {
        tally->winner = id;
        tally->winner_sum = *sum;
    }
}

uint32_t tally_finish(struct tally *tally, double least)
{
    vec_finish(&tally->sums);
    map_finish(&tally->ids);
    return (double)tally->winner_sum >= least ? tally->winner : 0;
}
