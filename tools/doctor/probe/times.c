/* The probe's own account of when its batches ran. It shares no code with the layer or with the
 * tools' reading of the GPU's clock, which it is there to check. */
#include <inttypes.h>
#include <stdio.h>

#include "doctor/probe/protocol.h"
#include "doctor/probe/rig.h"
#include "import/sideband/clock_test.h"
#include "util/time.h"

#define FILL_SIZE (1u << 20)
#define CLOCK_ATTEMPTS 5

struct clock_pair {
    uint64_t ticks;
    int64_t host_ns;
};

static void record_batch(const struct rig *rig, int number)
{
    VkCommandBuffer commands = rig->commands[0];
    char label[16];

    snprintf(label, sizeof(label), "%d", number);
    CHECK(vkResetCommandPool(rig->device, rig->pool, 0));
    rig_begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    if (rig->resets_on_host)
        vkResetQueryPool(rig->device, rig->queries, 0, 2);
    else
        vkCmdResetQueryPool(commands, rig->queries, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, rig->queries, 0);
    rig_fill(rig, commands, 0, FILL_SIZE, rig->takes_labels ? label : NULL);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, rig->queries, 1);
    CHECK(vkEndCommandBuffer(commands));
}

/* The quickest of a few readings, since the thread can be preempted in one. */
static struct clock_pair read_clocks(const struct rig *rig)
{
    const VkCalibratedTimestampInfoEXT device_clock = {
        .sType = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT,
        .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT,
    };
    struct clock_pair best = {0};
    int64_t quickest_ns = INT64_MAX;

    for (int i = 0; i < CLOCK_ATTEMPTS; i++) {
        uint64_t ticks, deviation_ns;
        int64_t before_ns = time_now_ns(CLOCK_MONOTONIC);
        CHECK(rig->read_clock(rig->device, 1, &device_clock, &ticks, &deviation_ns));
        int64_t took_ns = time_now_ns(CLOCK_MONOTONIC) - before_ns;

        if (took_ns < quickest_ns) {
            quickest_ns = took_ns;
            best = (struct clock_pair){ticks, before_ns + took_ns / 2};
        }
    }
    return best;
}

/* The counter wraps at its width. */
static int64_t elapsed_ns(const struct rig *rig, uint64_t from_ticks, uint64_t to_ticks)
{
    unsigned spare_bits = 64 - rig->timestamp_bits;
    int64_t ticks = (int64_t)((to_ticks - from_ticks) << spare_bits) >> spare_bits;

    return (int64_t)((double)ticks * rig->period_ns);
}

static void print_batch(const struct rig *rig)
{
    uint64_t ticks[2];
    int64_t begin_ns = 0;

    CHECK(vkGetQueryPoolResults(rig->device, rig->queries, 0, 2, sizeof(ticks), ticks,
                                sizeof(*ticks), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    if (rig->read_clock) {
        struct clock_pair now = read_clocks(rig);
        begin_ns = now.host_ns + elapsed_ns(rig, now.ticks, ticks[0]);
    }
    printf(PROBE_BATCH_LINE "%" PRId64 " %" PRId64 "\n", begin_ns,
           elapsed_ns(rig, ticks[0], ticks[1]));
}

void probe_times(const struct rig *rig)
{
    for (int i = 0; rig->queries && i < PROBE_BURSTS * CLOCK_TEST_BURST; i++) {
        if (i % CLOCK_TEST_BURST == 0)
            nanosleep(&(struct timespec){.tv_nsec = PROBE_PAUSE_NS}, NULL);
        record_batch(rig, i);
        rig_submit(rig, rig->commands[0], rig->fence);
        rig_wait(rig, i % 2);
        print_batch(rig);
    }
}
