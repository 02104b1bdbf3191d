#include "gpu_timing/monitor.h"

#include <stdlib.h>

#include "common/clock.h"
#include "dispatch/queue.h"
#include "gpu_timing/device_timing.h"
#include "gpu_timing/timer_results.h"
#include "recorder/recorder.h"
#include "recorder/worker.h"

#define READING_INTERVAL_NS (100 * NS_PER_MS)
#define PATIENCE_NS (200 * NS_PER_MS)
#define CALIBRATION_ATTEMPTS 3
#define GOOD_CALIBRATION_NS 5000

static int64_t tick(bool last);

static struct worker worker = WORKER_INIT("qprof-gpu", tick);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct device *monitored;
static bool holds_worker;
static atomic_bool exiting;

/* The best of a few attempts: some drivers never reach any given deviation. */
static void calibrate(struct device *device)
{
    static const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
    };
    uint32_t domain_count = device->features.calibrates_monotonic ? 2 : 1;
    struct sb_calibration best = {0};
    int64_t best_ns = INT64_MAX;

    for (int i = 0; i < CALIBRATION_ATTEMPTS && best_ns > GOOD_CALIBRATION_NS; i++) {
        uint64_t values[2] = {0}, deviation_ns = 0;
        int64_t before_ns = now_ns();
        VkResult result = device->GetCalibratedTimestamps(device->handle, domain_count, domains,
                                                          values, &deviation_ns);
        int64_t after_ns = now_ns();

        if (device_check(device, result) != VK_SUCCESS)
            break;
        if (after_ns - before_ns < best_ns) {
            best_ns = after_ns - before_ns;
            best = (struct sb_calibration){
                .gpu_ticks = values[0],
                .before_ns = before_ns,
                .after_ns = after_ns,
                .driver_ns = (int64_t)values[1],
                .deviation_ns = deviation_ns < UINT32_MAX ? (uint32_t)deviation_ns : UINT32_MAX,
                .device = device->id,
            };
        }
    }
    if (best.device)
        recorder_write(SB_CALIBRATION, &best, NULL, 0);
}

static void read_budgets(const struct device *device)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budgets = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT,
    };
    VkPhysicalDeviceMemoryProperties2 query = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
        .pNext = &budgets,
    };

    device->instance->GetPhysicalDeviceMemoryProperties2(device->physical, &query);
    for (uint16_t i = 0; i < device->memory.memoryHeapCount; i++) {
        struct sb_heap heap = {
            .time_ns = now_ns(),
            .usage = budgets.heapUsage[i],
            .budget = budgets.heapBudget[i],
            .device = device->id,
            .heap = i,
            .flags = (uint16_t)device->memory.memoryHeaps[i].flags,
        };
        /* A loader that emulates the query leaves the budgets untouched. */
        if (heap.budget)
            recorder_write(SB_HEAP, &heap, NULL, 0);
    }
}

static void take_readings(struct device *device)
{
    if (device->lost)
        return;
    device->timing->next_reading_ns = now_ns() + READING_INTERVAL_NS - WORKER_TICK_NS / 2;
    if (device->GetCalibratedTimestamps)
        calibrate(device);
    if (device->features.memory_budget)
        read_budgets(device);
}

static void watch(struct device *device, bool last)
{
    queue_foreach (queue, device) {
        if (last || !queue_copies_queries(queue))
            timer_collect(queue->timer);
    }
    if (!last && now_ns() >= device->timing->next_reading_ns)
        take_readings(device);
}

static bool queues_need_driver_for_results(const struct device *device)
{
    queue_foreach (queue, device) {
        if (queue_timing(queue) == SB_TIMED && !queue_copies_queries(queue))
            return true;
    }
    return false;
}

static int64_t tick(bool last)
{
    int64_t interval_ns = READING_INTERVAL_NS;

    pthread_mutex_lock(&mutex);
    for (struct device *device = monitored; device && !exiting;
         device = device->timing->next_monitored) {
        watch(device, last);
        if (queues_need_driver_for_results(device))
            interval_ns = WORKER_TICK_NS;
    }
    pthread_mutex_unlock(&mutex);
    return interval_ns;
}

/* Whoever holds the lock is about to collect, or has just done so. */
void monitor_collect(void)
{
    if (pthread_mutex_trylock(&mutex))
        return;
    for (struct device *device = monitored; device && !exiting;
         device = device->timing->next_monitored) {
        queue_foreach (queue, device) {
            if (queue_copies_queries(queue))
                timer_collect(queue->timer);
        }
    }
    pthread_mutex_unlock(&mutex);
}

void monitor_add(struct device *device)
{
    take_readings(device);
    monitor_stop_at_exit();

    pthread_mutex_lock(&mutex);
    device->timing->next_monitored = monitored;
    monitored = device;
    if (!holds_worker && !exiting)
        holds_worker = worker_hold(&worker);
    pthread_mutex_unlock(&mutex);
}

static void unlink_devices(const struct device *device, const struct instance *instance)
{
    pthread_mutex_lock(&mutex);
    for (struct device **link = &monitored; *link;) {
        if (*link == device || (*link)->instance == instance) {
            if (!device && !exiting)
                watch(*link, true);
            *link = (*link)->timing->next_monitored;
        } else {
            link = &(*link)->timing->next_monitored;
        }
    }
    bool release = !monitored && holds_worker;
    holds_worker &= !release;
    pthread_mutex_unlock(&mutex);

    if (release)
        worker_release(&worker, PATIENCE_NS);
}

void monitor_remove(struct device *device)
{
    unlink_devices(device, NULL);
    queue_foreach (queue, device)
        timer_collect_last(queue->timer);
    take_readings(device);
}

void monitor_forget_instance(const struct instance *instance)
{
    unlink_devices(NULL, instance);
}

/* After this, drivers and other layers may be half torn down. Only a call of the game's to a device
 * shows that its driver still works. */
static void stop_at_exit(void)
{
    worker_stop(&worker, PATIENCE_NS);
    exiting = true;
}

void monitor_stop_at_exit(void)
{
    atexit(stop_at_exit);
}

static void reset_in_child(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    monitored = NULL;
    holds_worker = false;
    worker_reset_in_child(&worker);
}

static __attribute__((constructor)) void on_load(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}
