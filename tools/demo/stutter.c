#include "stutter.h"

#include "check.h"
#include "clock.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define NAVMESH_SIZE 256
#define SMOKE_PUFFS 4
#define LEAST_CALIBRATION_MS 8
#define CHUNK_SIZE (256 * 1024)
#define ARCHIVE_CHUNKS 16

static void rebuild_navmesh(void *data)
{
    static volatile unsigned cost[NAVMESH_SIZE][NAVMESH_SIZE];
    const struct stage *stage = data;

    for_cpu_ms (stage->ms) {
        for (unsigned y = 1; y < NAVMESH_SIZE; y++) {
            for (unsigned x = 1; x < NAVMESH_SIZE; x++) {
                unsigned left = cost[y][x - 1], above = cost[y - 1][x];
                cost[y][x] = (left < above ? left : above) + (x ^ y) % 7;
            }
        }
    }
}

/* Nearly all of its time is in memmove(), which is not to blame. */
static void compact_heap(void *data)
{
    static char heap[4 * CHUNK_SIZE];
    const struct stage *stage = data;

    for_cpu_ms (stage->ms) {
        for (size_t gap = 64; gap <= 512; gap += 64)
            memmove(heap, heap + gap, sizeof(heap) - gap);
    }
}

static struct draw_list smoke(const char *label, uint32_t overdraw)
{
    static const struct sprite puffs[SMOKE_PUFFS] = {
        {0.2f, 0, 0.9f, {0.5f, 0.5f, 0.5f, 0.2f}},
        {0, 0.2f, 0.9f, {0.5f, 0.5f, 0.5f, 0.2f}},
        {-0.2f, 0, 0.9f, {0.5f, 0.5f, 0.5f, 0.2f}},
        {0, 0, 0.9f, {0}},
    };

    return (struct draw_list){label, puffs, SMOKE_PUFFS, overdraw};
}

/* GPUs differ a thousandfold. The first rehearsal also has the driver compile the shaders. */
static void calibrate_smoke(struct stage *stage)
{
    if (stage->overdraw_per_ms > 0)
        return;

    struct draw_list list = smoke("warm-up", 8);
    double ms;

    renderer_rehearse(stage->renderer, &list);
    do {
        list.overdraw *= 2;
        ms = renderer_rehearse(stage->renderer, &list);
    } while (ms < LEAST_CALIBRATION_MS && list.overdraw < 1u << 16);
    stage->overdraw_per_ms = list.overdraw / fmin(ms, renderer_rehearse(stage->renderer, &list));
}

static void add_smoke(void *data)
{
    struct stage *stage = data;

    stage->extra = smoke("smoke", (uint32_t)(stage->ms * stage->overdraw_per_ms));
}

static void load_water(void *data)
{
    const struct stage *stage = data;
    const struct device *device = &stage->renderer->device;

    for_cpu_ms (stage->ms)
        vkDestroyPipeline(device->handle,
                          pipeline_compile(&stage->renderer->pipeline, device, "water"), NULL);
}

/* /tmp is often in memory, and would never make a reader wait. */
static void write_archive(struct stage *stage)
{
    static char chunk[CHUNK_SIZE];
    char path[] = "/var/tmp/qprof-demo-XXXXXX-level.pak";

    if (stage->archive)
        return;
    stage->archive = mkostemps(path, sizeof("-level.pak") - 1, O_CLOEXEC);
    if (stage->archive < 0 || unlink(path))
        die("%s: %s", path, strerror(errno));
    memset(chunk, 1, sizeof(chunk));
    for (int i = 0; i < ARCHIVE_CHUNKS; i++) {
        if (write(stage->archive, chunk, sizeof(chunk)) != sizeof(chunk))
            die("%s: %s", path, strerror(errno));
    }
    fdatasync(stage->archive);
}

static void read_level(void *data)
{
    static char level[ARCHIVE_CHUNKS * CHUNK_SIZE];
    const struct stage *stage = data;

    for_ms (stage->ms) {
        posix_fadvise(stage->archive, 0, 0, POSIX_FADV_DONTNEED);
        if (pread(stage->archive, level, sizeof(level), 0) < 0)
            die("cannot read the level: %s", strerror(errno));
    }
}

static void wait_for_server(void *data)
{
    const struct stage *stage = data;

    poll(NULL, 0, (int)lround(stage->ms));
}

static cpu_set_t contested_cpu;
static atomic_bool is_contested;

static void hog_cpu(void *data)
{
    const struct stage *stage = data;
    cpu_set_t all;

    sched_getaffinity(0, sizeof(all), &all);
    sched_setaffinity(0, sizeof(contested_cpu), &contested_cpu);
    for_ms (stage->ms)
        continue;
    is_contested = false;
    sched_setaffinity(0, sizeof(all), &all);
}

static void share_cpu(void *data)
{
    struct stage *stage = data;
    cpu_set_t all;

    CPU_ZERO(&contested_cpu);
    CPU_SET((size_t)sched_getcpu(), &contested_cpu);
    sched_getaffinity(0, sizeof(all), &all);
    sched_setaffinity(0, sizeof(contested_cpu), &contested_cpu);
    is_contested = true;
    worker_post(&stage->outsider, hog_cpu, stage);
    while (is_contested)
        sched_yield();
    sched_setaffinity(0, sizeof(all), &all);
}

static void connect_compositor(struct stage *stage)
{
    const struct window *window = &stage->renderer->device.window;

    if (!window->connection)
        die("the stutter 'present' needs an X display");
    if (!stage->compositor)
        stage->compositor = xcb_connect(*window->display ? window->display : NULL, NULL);
}

static void release_display(void *data)
{
    const struct stage *stage = data;

    sleep_ms(stage->ms);
    xcb_ungrab_server(stage->compositor);
    xcb_flush(stage->compositor);
}

/* The X server now serves no other client, as if the compositor hung. */
static void freeze_display(void *data)
{
    struct stage *stage = data;

    free(xcb_request_check(stage->compositor, xcb_grab_server_checked(stage->compositor)));
    worker_post(&stage->outsider, release_display, stage);
}

static void start_decoder(struct stage *stage)
{
    if (!stage->renderer->device.has_external_fences)
        die("the stutter 'sync' needs a driver with VK_KHR_external_fence_fd");
    if (!stage->decoder.handle)
        decoder_init(&stage->decoder, &stage->renderer->device);
}

static void decode_video(void *data)
{
    const struct stage *stage = data;

    sleep_ms(stage->ms);
    decoder_signal(&stage->decoder);
}

static void wait_for_video(void *data)
{
    struct stage *stage = data;
    VkDevice device = stage->renderer->device.handle;

    worker_post(&stage->outsider, decode_video, stage);
    CHECK(vkWaitForFences(device, 1, &stage->decoder.imported, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &stage->decoder.imported));
}

const struct stutter stutters[] = {
    {"cpu", "rebuild_navmesh", true, NULL, rebuild_navmesh},
    {"gpu", "smoke", false, calibrate_smoke, add_smoke},
    {"compile", "water", true, NULL, load_water},
    {"cpu", "compact_heap", true, NULL, compact_heap},
    {"blocked", "wait_for_server", true, NULL, wait_for_server},
    {"io", "level.pak", true, write_archive, read_level},
    {"preempted", "no free CPU", true, NULL, share_cpu},
    {"present", "the X server", false, connect_compositor, freeze_display},
    {"sync", "vkWaitForFences", true, start_decoder, wait_for_video},
};
const unsigned stutter_count = sizeof(stutters) / sizeof(stutters[0]);

void stage_init(struct stage *stage, struct renderer *renderer)
{
    *stage = (struct stage){.renderer = renderer};
    worker_init(&stage->loader, "loader");
    worker_init(&stage->outsider, "outsider");
}

void stage_finish(struct stage *stage)
{
    worker_finish(&stage->loader);
    worker_finish(&stage->outsider);
    if (stage->decoder.handle)
        decoder_finish(&stage->decoder, &stage->renderer->device);
    if (stage->compositor)
        xcb_disconnect(stage->compositor);
    if (stage->archive)
        close(stage->archive);
}
