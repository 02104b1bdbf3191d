/* Presents frames for 1.5 s, while other threads are in waits, sleeps and ITT tasks of many
 * lengths. One task and one wait never end. Its argument is a shell command to run near the end. */
#include "programs/common/sketch.h"

#include <ittnotify.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

#define THREADS 3
#define RUN_MS 1500

static struct sketch sketch;
static __itt_domain *domain;

static void begin_task(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void add_metadata(__itt_id id, const char *key)
{
    __itt_metadata_add(domain, id, __itt_string_handle_create(key), __itt_metadata_u64, 1,
                       &(uint64_t){1});
}

static void wait_in_vain(uint64_t timeout_ns)
{
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;

    CHECK(vkCreateFence(sketch.device.handle, &info, NULL, &fence));
    vkWaitForFences(sketch.device.handle, 1, &fence, VK_TRUE, timeout_ns);
    vkDestroyFence(sketch.device.handle, fence, NULL);
}

static void *work(void *argument)
{
    uint64_t ms = (uintptr_t)argument;

    for (uint64_t turn = 1; turn * 2 * ms <= RUN_MS; turn++) {
        __itt_id id = __itt_id_make(argument, 1);

        begin_task("outer");
        add_metadata(__itt_null, "early");
        wait_in_vain(ms * 1000000);
        __itt_task_begin_overlapped(domain, id, __itt_null, __itt_string_handle_create("span"));
        add_metadata(id, turn % 2 ? "odd" : "even");
        begin_task("inner");
        usleep(ms * 1000);
        __itt_task_end(domain);
        add_metadata(__itt_null, "late");
        __itt_task_end(domain);
        __itt_task_end_overlapped(domain, id);
    }
    return NULL;
}

static void *hang(void *unused)
{
    wait_in_vain(UINT64_MAX);
    return NULL;
}

int main(int argc, char **argv)
{
    static const uintptr_t lengths_ms[THREADS] = {7, 110, 700};
    pthread_t threads[THREADS + 1];

    sketch_init(&sketch);
    domain = __itt_domain_create("game");
    begin_task("level");
    pthread_create(&threads[THREADS], NULL, hang, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)lengths_ms[i]);
    for (int frame = 0; frame < RUN_MS / 10; frame++) {
        begin_task("frame");
        usleep(10000);
        sketch_draw(&sketch);
        __itt_task_end(domain);
        if (frame == RUN_MS / 10 - 15 && argc > 1 && system(argv[1])) // NOLINT(cert-env33-c)
            die("%s failed", argv[1]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    _exit(0);
}
