/* VK_KHR_present_wait, turned on by the layer. It gives no time, only a wake-up, so a thread waits
 * for each present in turn. Vulkan allows that beside the game's own use of the swapchain. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "display/source.h"
#include "recorder/worker.h"

/* How long a wait may hold up the game as it retires or destroys the swapchain. */
#define WAIT_NS (10 * NS_PER_MS)
#define EXIT_PATIENCE_MS 100

/* A present's id is its frame number plus 1. */
struct wait_watch {
    struct display_watch base;
    uint64_t next_id;
    VkPresentIdKHR ids;

    pthread_mutex_t mutex; /* for the rest; never held across a call to the driver */
    pthread_cond_t changed;
    uint64_t queued_id;
    bool is_stopped, is_running;
};

static atomic_bool exiting;
static atomic_uint waits_in_driver;

/* The driver's own exit handlers, which run after this, may tear down what a wait uses. */
static void leave_driver_at_exit(void)
{
    exiting = true;
    for (int ms = 0; waits_in_driver && ms < EXIT_PATIENCE_MS; ms++)
        usleep(1000);
}

static VkResult await(const struct wait_watch *watch, uint64_t id, uint64_t timeout_ns)
{
    struct device *device = watch->base.device;
    VkResult result = VK_ERROR_UNKNOWN;

    waits_in_driver++;
    if (!exiting)
        result =
            device->vk.WaitForPresentKHR(device->handle, watch->base.swapchain, id, timeout_ns);
    waits_in_driver--;
    return device_check(device, result) == VK_SUBOPTIMAL_KHR ? VK_SUCCESS : result;
}

/* Returns the latest id that was queued once that is at least `id`, or 0 to stop. */
static uint64_t await_queued(struct wait_watch *watch, uint64_t id)
{
    pthread_mutex_lock(&watch->mutex);
    while (!watch->is_stopped && watch->queued_id < id)
        pthread_cond_wait(&watch->changed, &watch->mutex);
    id = watch->is_stopped ? 0 : watch->queued_id;
    pthread_mutex_unlock(&watch->mutex);
    return id;
}

/* A wait also ends when a later present replaces the awaited one. Returns the one that is shown. */
static uint64_t report_wake(struct wait_watch *watch, uint64_t id)
{
    struct sb_display report = {.time_ns = now_ns(), .source = SB_DISPLAY_PRESENT_WAIT};
    uint64_t queued_id = await_queued(watch, id);

    while (id < queued_id && await(watch, id + 1, 0) == VK_SUCCESS)
        id++;
    report.displayed_ns = report.clock_ns = (uint64_t)report.time_ns;
    display_watch_report(&watch->base, id - 1, report);
    return id;
}

static void *run(void *data)
{
    struct wait_watch *watch = data;
    bool was_pending = false; /* only then does the end of a wait tell the time */

    prctl(PR_SET_NAME, DISPLAY_THREAD_NAME);
    for (uint64_t id = 1; await_queued(watch, id);) {
        VkResult result = await(watch, id, was_pending ? WAIT_NS : 0);

        if (result < 0)
            break;
        if (result == VK_SUCCESS)
            id = (was_pending ? report_wake(watch, id) : id) + 1;
        was_pending = result == VK_TIMEOUT;
    }
    pthread_mutex_lock(&watch->mutex);
    watch->is_running = false;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->mutex);
    return NULL;
}

static void start(struct display_watch *base)
{
    static atomic_flag has_exit_handler = ATOMIC_FLAG_INIT;
    struct wait_watch *watch = (struct wait_watch *)base;

    if (!atomic_flag_test_and_set(&has_exit_handler))
        atexit(leave_driver_at_exit);
    pthread_mutex_lock(&watch->mutex);
    watch->is_running = worker_start_thread(run, watch);
    pthread_mutex_unlock(&watch->mutex);
}

static const void *extend_present(struct display_watch *base, uint64_t frame, const void *chain)
{
    struct wait_watch *watch = (struct wait_watch *)base;

    watch->next_id = frame + 1;
    watch->ids = (VkPresentIdKHR){VK_STRUCTURE_TYPE_PRESENT_ID_KHR, chain, 1, &watch->next_id};
    return &watch->ids;
}

static void after_present(struct display_watch *base, uint64_t frame, bool queued)
{
    struct wait_watch *watch = (struct wait_watch *)base;

    if (!queued || watch->next_id != frame + 1)
        return;
    pthread_mutex_lock(&watch->mutex);
    watch->queued_id = watch->next_id;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->mutex);
}

/* VUID-vkWaitForPresentKHR-swapchain-04997: no wait on a retired swapchain. */
static void stop(struct display_watch *base)
{
    struct wait_watch *watch = (struct wait_watch *)base;

    pthread_mutex_lock(&watch->mutex);
    watch->is_stopped = true;
    pthread_cond_broadcast(&watch->changed);
    while (watch->is_running)
        pthread_cond_wait(&watch->changed, &watch->mutex);
    pthread_mutex_unlock(&watch->mutex);
}

static void destroy(struct display_watch *base, bool is_abandoned)
{
    (void)is_abandoned;
    free(base);
}

struct display_watch *present_wait_watch_create(void)
{
    static const struct display_source source = {.start = start,
                                                 .extend_present = extend_present,
                                                 .after_present = after_present,
                                                 .stop = stop,
                                                 .destroy = destroy};
    struct wait_watch *watch = malloc(sizeof(*watch));

    if (!watch)
        return NULL;
    *watch = (struct wait_watch){.base.source = &source,
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    return &watch->base;
}
