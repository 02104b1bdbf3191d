#include "recorder/level_watch.h"

#include <string.h>
#include <sys/param.h>

#include "common/clock.h"

#define BLOCK_NS (500 * NS_PER_MS)
#define BLOCK_MIN_FRAMES 5
/* A change lasts through this many blocks. One more may hold frames of both levels. */
#define NEW_BLOCKS 3
#define OLD_BLOCKS (LEVEL_BLOCKS - NEW_BLOCKS - 1)
#define BURST_FRAMES 10

/* A little under 15% and 1 ms, so that noise does not hide a change of that size. */
#define MIN_RISE_PERCENT 12
#define MIN_RISE_NS 800000

/* Changes may keep a minute, and beyond that a fifth of the run. */
#define MAX_DEBT_NS (60 * NS_PER_S)
#define RUN_PER_KEPT 5

/* Half the spread above the median is the upper quartile. */
static int64_t least_rise_ns(const struct level_watch *watch, int64_t from_ns)
{
    return MAX(MAX(from_ns * MIN_RISE_PERCENT / 100, MIN_RISE_NS), watch->spread_ns / 2);
}

static bool is_rise(const struct level_watch *watch, int64_t from_ns, int64_t to_ns)
{
    return to_ns - from_ns >= least_rise_ns(watch, from_ns);
}

/* The change lies between the two times. */
static void keep(struct level_watch *watch, struct gate *gate, int64_t first_ns, int64_t last_ns)
{
    int64_t begin_ns = MAX(first_ns - LEVEL_MARGIN_NS, watch->first_ns);
    int64_t end_ns = last_ns + LEVEL_MARGIN_NS;
    int64_t cost_ns = end_ns - MAX(begin_ns, watch->kept_until_ns);

    if (cost_ns <= 0 || watch->debt_ns > MAX_DEBT_NS)
        return;
    watch->debt_ns += cost_ns;
    watch->kept_until_ns = end_ns;
    gate_keep_hitch(gate, begin_ns, end_ns);
}

/* A burst that ends before its blocks count as a step has its end kept from here. */
static void follow_burst(struct level_watch *watch, const struct frame_history *history,
                         struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    if (!watch->block_count || !is_rise(watch, watch->usual_ns, end_ns - begin_ns)) {
        if (watch->slow_frames >= BURST_FRAMES)
            keep(watch, gate, begin_ns, begin_ns);
        watch->slow_frames = 0;
        watch->slow_begin_ns = end_ns;
        return;
    }
    /* Among noisy frames, the first unbroken run may come well after the rise. */
    if (++watch->slow_frames == BURST_FRAMES)
        keep(watch, gate,
             MIN(level_watch_suspect(watch, history, BURST_FRAMES), watch->slow_begin_ns), end_ns);
}

static void find_usual(struct level_watch *watch)
{
    int64_t levels_ns[OLD_BLOCKS], spreads_ns[OLD_BLOCKS];
    size_t count = MIN(watch->block_count, OLD_BLOCKS);

    for (size_t i = 0; i < count; i++) {
        levels_ns[i] = watch->blocks[watch->block_count - 1 - i].level_ns;
        spreads_ns[i] = watch->blocks[watch->block_count - 1 - i].spread_ns;
    }
    watch->usual_ns = quartiles_of(levels_ns, count).median_ns;
    watch->spread_ns = quartiles_of(spreads_ns, count).median_ns;
}

static void judge_blocks(struct level_watch *watch, struct gate *gate)
{
    const struct level_block *blocks = watch->blocks;
    int64_t low_ns = INT64_MAX, high_ns = 0;

    for (size_t i = 0; i < NEW_BLOCKS; i++) {
        low_ns = MIN(low_ns, blocks[i].level_ns);
        high_ns = MAX(high_ns, blocks[i].level_ns);
    }
    if (!watch->lowest_ns || watch->usual_ns < watch->lowest_ns)
        watch->lowest_ns = watch->usual_ns;
    if (is_rise(watch, watch->lowest_ns, low_ns) || is_rise(watch, high_ns, watch->usual_ns)) {
        keep(watch, gate, blocks[NEW_BLOCKS].begin_ns, blocks[NEW_BLOCKS - 2].begin_ns);
        watch->lowest_ns = low_ns;
    }
}

void level_watch_add(struct level_watch *watch, const struct frame_history *history,
                     struct gate *gate, int64_t begin_ns, int64_t end_ns)
{
    if (!watch->first_ns)
        watch->first_ns = begin_ns;
    watch->debt_ns = MAX(watch->debt_ns - (end_ns - begin_ns) / RUN_PER_KEPT, 0);
    follow_burst(watch, history, gate, begin_ns, end_ns);
    if (!watch->open_frames++)
        watch->open_begin_ns = begin_ns;
    if (end_ns - watch->open_begin_ns < BLOCK_NS || watch->open_frames < BLOCK_MIN_FRAMES)
        return;

    struct quartiles frames = frame_history_quartiles(history, watch->open_frames);
    memmove(watch->blocks + 1, watch->blocks, sizeof(watch->blocks) - sizeof(*watch->blocks));
    watch->blocks[0] = (struct level_block){watch->open_begin_ns, frames.median_ns,
                                            frames.high_ns - frames.low_ns};
    watch->block_count = MIN(watch->block_count + 1, LEVEL_BLOCKS);
    watch->open_frames = 0;
    find_usual(watch);
    if (watch->block_count == LEVEL_BLOCKS)
        judge_blocks(watch, gate);
}

/* Half a rise is enough for suspicion, which costs little. */
int64_t level_watch_suspect(const struct level_watch *watch, const struct frame_history *history,
                            uint64_t frame_count)
{
    int64_t bar_ns = watch->usual_ns + least_rise_ns(watch, watch->usual_ns) / 2;
    size_t raised = 0;

    if (!watch->block_count)
        return INT64_MAX;
    while (raised + 1 < watch->block_count && watch->blocks[raised].level_ns >= bar_ns)
        raised++;
    if (raised || frame_history_quartiles(history, frame_count).median_ns >= bar_ns)
        return watch->blocks[raised].begin_ns;
    return INT64_MAX;
}
