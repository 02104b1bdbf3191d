#include "recorder/preamble.h"

#include <string.h>

#include "common/clock.h"

#define CALIBRATION_LIFE_NS NS_PER_S

void calibrations_remember(struct calibrations *calibrations, struct ring_span span)
{
    ring_span_foreach (record, span) {
        const struct sb_calibration *pair = (const struct sb_calibration *)(record + 1);
        if (record->type == SB_CALIBRATION)
            calibrations->items[pair->device % PREAMBLE_MAX_CALIBRATIONS] = *pair;
    }
}

static void add_record(struct preamble *preamble, uint16_t type, const void *body, uint16_t size)
{
    struct sb_record record = {(uint32_t)sizeof(record) + size, type, size};

    memcpy(preamble->bytes + preamble->size, &record, sizeof(record));
    memcpy(preamble->bytes + preamble->size + sizeof(record), body, size);
    preamble->size += record.size;
}

/* The tightest of a few tries, since the thread can be preempted between two clocks. */
static struct sb_clocks read_clocks(void)
{
    struct sb_clocks best = {0};
    int64_t best_spread_ns = INT64_MAX;

    for (int attempt = 0; attempt < 3 && best_spread_ns > 1000; attempt++) {
        struct sb_clocks clocks;
        int64_t before_ns = now_ns();
        clocks.monotonic_raw_ns = clock_read_ns(CLOCK_MONOTONIC_RAW);
        clocks.boottime_ns = clock_read_ns(CLOCK_BOOTTIME);
        clocks.realtime_ns = clock_read_ns(CLOCK_REALTIME);
        int64_t spread_ns = now_ns() - before_ns;

        clocks.monotonic_ns = before_ns + spread_ns / 2;
        if (spread_ns < best_spread_ns) {
            best = clocks;
            best_spread_ns = spread_ns;
        }
    }
    return best;
}

void preamble_add_clocks(struct preamble *preamble, const struct calibrations *calibrations)
{
    struct sb_clocks clocks = read_clocks();

    add_record(preamble, SB_CLOCKS, &clocks, sizeof(clocks));
    for (size_t i = 0; i < PREAMBLE_MAX_CALIBRATIONS; i++) {
        const struct sb_calibration *pair = &calibrations->items[i];
        if (pair->device && clocks.monotonic_ns - pair->after_ns < CALIBRATION_LIFE_NS)
            add_record(preamble, SB_CALIBRATION, pair, sizeof(*pair));
    }
}

void preamble_add_gap(struct preamble *preamble, const struct sb_gap *gap)
{
    if (gap->reason)
        add_record(preamble, SB_GAP, gap, sizeof(*gap));
}
