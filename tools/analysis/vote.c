#include "analysis/vote.h"

void vote_add(struct vote *vote, uint32_t id, int64_t amount)
{
    if (!id)
        return;
    if (!map_get(&vote->ids, id, 0)) {
        vec_push(&vote->sums, 0);
        map_put(&vote->ids, id, 0, (uint32_t)vote->sums.count);
    }

    int64_t *sum = &vote->sums.items[map_get(&vote->ids, id, 0) - 1];
    *sum += amount;
    vote->total += amount;
    if (*sum > vote->winner_sum) {
        vote->winner = id;
        vote->winner_sum = *sum;
    }
}

uint32_t vote_finish(struct vote *vote, double least)
{
    vec_finish(&vote->sums);
    map_finish(&vote->ids);
    return (double)vote->winner_sum >= least ? vote->winner : 0;
}
