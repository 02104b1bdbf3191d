/* GPUs and their clients, on folders laid out as the kernel's. */
#include <sys/inotify.h>
#include <unistd.h>

#include "fake_machine.h"
#include "record/machine/gpu.h"

#define GAME 10
#define BROWSER 20
#define STEP_NS (10ll * NS_PER_S) /* in which everything falls due */

struct rig {
    struct gpus gpus;
    active_list processes;
    reading_list *readings;
    int64_t now_ns;
};

static void finish_rig(void *data)
{
    struct rig *rig = data;

    gpus_finish(&rig->gpus);
    vec_finish(&rig->processes);
}

static struct rig *new_rig(void)
{
    struct rig *rig = scratch_alloc(sizeof(*rig));

    gpus_init(&rig->gpus, scratch_dir());
    vec_push(&rig->processes, (struct active_process){GAME, true, {"game"}});
    vec_push(&rig->processes, (struct active_process){BROWSER, false, {"browser"}});
    rig->readings = new_readings();
    scratch_defer(finish_rig, rig);
    return rig;
}

static bool step_by(struct rig *rig, int64_t ns)
{
    return gpus_read(&rig->gpus, &rig->processes, rig->now_ns += ns, rig->readings);
}

static const char *in_gpu(int gpu, const char *file)
{
    return scratch_printf("sys/devices/pci0000:00/0000:0%d:00.0/%s", gpu, file);
}

static void put_gpu(int gpu, const char *driver)
{
    const char *folder = scratch_printf("sys/bus/pci/drivers/%s", driver);

    put(scratch_printf("%s/bind", folder), "\n");
    put_link(in_gpu(gpu, "driver"), scratch_path(folder));
    put(in_gpu(gpu, "power/runtime_status"), "active\n");
    put(in_gpu(gpu, scratch_printf("drm/card%d/dev", gpu)), "226:%d\n", gpu);
    put_link(scratch_printf("sys/class/drm/renderD%d/device", 128 + gpu),
             scratch_path(in_gpu(gpu, "")));
}

static const char *fdinfo(int pid, int fd)
{
    return scratch_printf("proc/%d/fdinfo/%d", pid, fd);
}

static void put_client(int pid, int fd, int id, const char *lines)
{
    put(fdinfo(pid, fd), "pos:\t0\nflags:\t02100002\ndrm-client-id:\t%d\n%s", id, lines);
}

static void open_gpu(int pid, int fd, int gpu)
{
    put_link(scratch_printf("proc/%d/fd/%d", pid, fd),
             scratch_printf("/dev/dri/renderD%d", 128 + gpu));
    put_client(pid, fd, pid + fd, "");
}

static void put_metrics(uint8_t format, uint8_t content, size_t offset, uint64_t value)
{
    uint8_t metrics[264] = {0, 1, format, content};

    memcpy(metrics + offset, &value, sizeof(value));
    put_bytes(in_gpu(0, "gpu_metrics"), metrics, sizeof(metrics));
}

/* The browser is looked at only once the game's GPU is known. */
static void run_on_engine(struct rig *rig, const char *engine)
{
    for (int i = 0; i < 4; i++) {
        const char *game = scratch_printf("drm-engine-%s:\t%d000000000 ns\n"
                                          "amd-evicted-vram:\t%d KiB\n",
                                          engine, 3 * i, 512 * i);
        put_client(GAME, 3, 1, game);
        put_client(GAME, 4, 1, game);
        put_client(
            BROWSER, 3, 2,
            scratch_printf("drm-engine-%s:\t%d000000000 ns\ndrm-engine-dec:\t%d000000000 ns\n",
                           engine, 4 * i, 9 * i));
        assert_int_equal(step_by(rig, STEP_NS), i > 0);
    }
    assert_int_equal(sum_of(rig->readings, NOTED_GAME_GPU_TIME, ""), 9ll * NS_PER_S);
    assert_int_equal(sum_of(rig->readings, NOTED_GPU_TIME_OF, "browser"), 4ll * NS_PER_S);
    assert_int_equal(sum_of(rig->readings, NOTED_GPU_TIME_OF, "game"), -1);
}

static struct rig *rig_with(const char *driver)
{
    put_gpu(0, driver);
    open_gpu(GAME, 3, 0);
    open_gpu(GAME, 4, 0);
    open_gpu(BROWSER, 3, 0);
    return new_rig();
}

static void amdgpu_tells_clients_clock_throttling_and_evictions(void **state)
{
    static const struct {
        uint8_t format, content;
        size_t offset;
        uint64_t value;
        int throttled;
    } cases[] = {
        {1, 3, 112, 1ull << 36, 0}, {1, 3, 112, 1ull << 33, 1},  {2, 2, 112, 1, 0},
        {2, 4, 120, 1, 1},          {2, 4, 120, UINT64_MAX, -1}, {1, 0, 112, 1, -1},
        {3, 0, 232, 5, 0},          {3, 0, 232, 6, 1},           {3, 0, 232, 6, 0},
    };
    struct rig *rig = rig_with("amdgpu");

    put(in_gpu(0, "hwmon/hwmon4/freq1_input"), "2400000000\n");
    put(in_gpu(0, "gpu_busy_percent"), "70\n");
    put_metrics(1, 3, 112, 0);
    run_on_engine(rig, "gfx");
    assert_int_equal(last_of(rig->readings, NOTED_GPU_CLOCK), 2400);
    assert_int_equal(last_of(rig->readings, NOTED_GPU_BUSY), 70);
    assert_int_equal(last_of(rig->readings, NOTED_GPU_EVICTED), 1536 << 10);

    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        rig->readings->count = 0;
        put_metrics(cases[i].format, cases[i].content, cases[i].offset, cases[i].value);
        put_client(GAME, 3, 1, scratch_printf("drm-engine-gfx:\t%zu000000000 ns\n", 10 + i));
        step_by(rig, 10 * STEP_NS);
        assert_int_equal(last_of(rig->readings, NOTED_GPU_THROTTLED), cases[i].throttled);
    }
}

static void i915_tells_clients_clock_and_throttling(void **state)
{
    struct rig *rig = rig_with("i915");

    put(in_gpu(0, "drm/card0/gt_act_freq_mhz"), "1300\n");
    put(in_gpu(0, "drm/card0/gt/gt0/throttle_reason_pl1"), "0\n");
    put(in_gpu(0, "drm/card0/gt/gt0/throttle_reason_thermal"), "1\n");
    put(in_gpu(0, "drm/card0/gt/gt0/throttle_reason_ratl"), "0\n");
    run_on_engine(rig, "render");
    assert_int_equal(last_of(rig->readings, NOTED_GPU_CLOCK), 1300);
    assert_int_equal(last_of(rig->readings, NOTED_GPU_THROTTLED), 1);

    /* A total that falls for a moment is not counted twice. */
    put_client(GAME, 3, 1, "drm-engine-render:\t8000000000 ns\n");
    step_by(rig, STEP_NS);
    put_client(GAME, 3, 1, "drm-engine-render:\t9000000001 ns\n");
    step_by(rig, STEP_NS);
    assert_int_equal(sum_of(rig->readings, NOTED_GAME_GPU_TIME, ""), 9ll * NS_PER_S + 1);
}

static void xe_tells_its_times_in_cycles(void **state)
{
    struct rig *rig = rig_with("xe");

    put(in_gpu(0, "tile0/gt0/freq0/act_freq"), "2050\n");
    put(in_gpu(0, "tile0/gt0/freq0/throttle/reason_pl2"), "1\n");
    for (int i = 1; i <= 2; i++) {
        put_client(
            GAME, 3, 1,
            scratch_printf("drm-cycles-rcs:\t%d\ndrm-total-cycles-rcs:\t%d\ndrm-cycles-ccs:\t%d\n"
                           "drm-engine-capacity-ccs:\t4\n",
                           250 * i, 1000 * i, 800 * i));
        step_by(rig, STEP_NS);
    }
    assert_int_equal(sum_of(rig->readings, NOTED_GAME_GPU_TIME, ""), STEP_NS / 4);
    assert_int_equal(last_of(rig->readings, NOTED_GPU_CLOCK), 2050);
    assert_int_equal(last_of(rig->readings, NOTED_GPU_THROTTLED), 1);
}

static int watch_reads(const char *const *paths, size_t count)
{
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    for (size_t i = 0; i < count; i++)
        assert_true(inotify_add_watch(watch, scratch_path(paths[i]), IN_ACCESS) >= 0);
    return watch;
}

static bool was_read(int watch)
{
    char events[4096];

    return read(watch, events, sizeof(events)) > 0;
}

static void nothing_is_read_of_a_sleeping_an_unused_or_an_nvidia_gpu(void **state)
{
    struct rig *rig = rig_with("i915");

    put_gpu(1, "xe");
    put(in_gpu(1, "power/runtime_status"), "suspended\n");
    put(in_gpu(1, "tile0/gt0/freq0/act_freq"), "1\n");
    put_gpu(2, "amdgpu");
    put(in_gpu(2, "gpu_busy_percent"), "1\n");
    put_gpu(3, "nvidia");
    for (int gpu = 1; gpu <= 3; gpu++) {
        open_gpu(GAME, 10 + gpu, gpu);
        open_gpu(BROWSER, 10 + gpu, gpu);
    }

    const char *paths[] = {
        fdinfo(GAME, 11),    fdinfo(BROWSER, 11),           in_gpu(1, "tile0/gt0/freq0/act_freq"),
        fdinfo(BROWSER, 12), in_gpu(2, "gpu_busy_percent"), fdinfo(GAME, 13),
        fdinfo(BROWSER, 13),
    };
    int watch = watch_reads(paths, sizeof(paths) / sizeof(paths[0]));
    run_on_engine(rig, "render");
    assert_false(was_read(watch));

    /* Once it is awake it is asked whether the game uses it, but too rarely to keep it so. */
    int read_count = 0;
    put(in_gpu(1, "power/runtime_status"), "active\n");
    for (int i = 0; i < 200; i++) {
        step_by(rig, 100 * NS_PER_MS);
        read_count += was_read(watch);
    }
    assert_between(read_count, 1, 8);
    close(watch);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(amdgpu_tells_clients_clock_throttling_and_evictions),
        TEST(i915_tells_clients_clock_and_throttling),
        TEST(xe_tells_its_times_in_cycles),
        TEST(nothing_is_read_of_a_sleeping_an_unused_or_an_nvidia_gpu),
    };

    return RUN_TESTS(tests, NULL);
}
