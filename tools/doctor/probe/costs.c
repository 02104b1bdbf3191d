/* Times the same work with and without the layer. A frame is recorded anew, submitted in a few
 * batches and waited for. It is not presented, which would take a display. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "doctor/probe/protocol.h"
#include "doctor/probe/rig.h"
#include "util/time.h"
#include "util/vec.h"

#define FILL_SIZE 4096u
/* Lets the GPU's clocks rise, and the layer learn what its timestamps cost. */
#define WARM_UP_NS (100 * (int64_t)NS_PER_MS)
#define MEASURED_NS (150 * (int64_t)NS_PER_MS)
#define FEWEST_FRAMES 5
#define MOST_FRAMES 1000

struct run {
    int64_t frame_ns[MOST_FRAMES], submit_ns[MOST_FRAMES];
    size_t count;
};

static int64_t now_ns(void)
{
    return time_now_ns(CLOCK_MONOTONIC);
}

/* Returns the mean time inside a submit. */
static int64_t draw_frame(const struct rig *rig, unsigned fill_count, const char *label)
{
    unsigned batch_fills = fill_count / RIG_COMMAND_BUFFERS;
    int64_t submit_ns = 0;

    CHECK(vkResetCommandPool(rig->device, rig->pool, 0));
    for (unsigned batch = 0; batch < RIG_COMMAND_BUFFERS; batch++) {
        VkCommandBuffer commands = rig->commands[batch];

        rig_begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        for (unsigned i = batch * batch_fills; i < (batch + 1) * batch_fills; i++)
            rig_fill(rig, commands, (VkDeviceSize)i * FILL_SIZE, FILL_SIZE, label);
        CHECK(vkEndCommandBuffer(commands));
    }
    for (unsigned batch = 0; batch < RIG_COMMAND_BUFFERS; batch++) {
        int64_t begin_ns = now_ns();
        rig_submit(rig, rig->commands[batch],
                   batch + 1 == RIG_COMMAND_BUFFERS ? rig->fence : VK_NULL_HANDLE);
        submit_ns += now_ns() - begin_ns;
    }
    rig_wait(rig, false);
    return submit_ns / RIG_COMMAND_BUFFERS;
}

/* Returns how many frames it drew, with those of the warm-up. */
static size_t measure(struct run *run, const struct rig *rig, unsigned fill_count,
                      const char *label)
{
    size_t warm_up_count = 0;

    for (int64_t end_ns = now_ns() + WARM_UP_NS; now_ns() < end_ns; warm_up_count++)
        draw_frame(rig, fill_count, label);

    int64_t end_ns = now_ns() + MEASURED_NS;
    for (run->count = 0;
         run->count < FEWEST_FRAMES || (run->count < MOST_FRAMES && now_ns() < end_ns);
         run->count++) {
        int64_t begin_ns = now_ns();
        run->submit_ns[run->count] = draw_frame(rig, fill_count, label);
        run->frame_ns[run->count] = now_ns() - begin_ns;
    }
    return warm_up_count + run->count;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t median(int64_t *times, size_t count)
{
    qsort(times, count, sizeof(*times), compare_times);
    return times[count / 2];
}

void probe_costs(const struct rig *rig)
{
    static struct run run;
    int64_t labelled_ns = 0;
    size_t label_count = 0;

    _Static_assert(PROBE_FRAME_FILLS * FILL_SIZE <= RIG_BUFFER_SIZE, "fills do not overlap");
    measure(&run, rig, RIG_COMMAND_BUFFERS, NULL);
    int64_t submit_ns = median(run.submit_ns, run.count);
    measure(&run, rig, PROBE_FRAME_FILLS, NULL);
    int64_t frame_ns = median(run.frame_ns, run.count);
    if (rig->takes_labels) {
        label_count = measure(&run, rig, PROBE_FRAME_FILLS, "fill") * PROBE_FRAME_FILLS;
        labelled_ns = median(run.frame_ns, run.count);
    }
    printf(PROBE_COSTS_LINE "%" PRId64 " %" PRId64 " %" PRId64 " %zu\n", submit_ns, frame_ns,
           labelled_ns, label_count);
}
