#include "record/machine/gpu_device.h"

#include <glob.h>

#include "record/machine/kernel_file.h"
#include "util/alloc.h"
#include "util/cursor.h"
#include "util/time.h"

/* Of amdgpu's throttlers: those for power, for current and for heat. RDNA 3 nearly always sets the
 * one for its hot spot, bit 36, so that tells nothing. */
#define AMD_THROTTLERS (UINT64_C(0x0000ffff00ff00ff) & ~(UINT64_C(1) << 36))
#define AMD_DGPU_THROTTLERS_OFFSET 112
#define AMD_APU_THROTTLERS_OFFSET 120
#define AMD_RESIDENCIES_OFFSET 228
#define AMD_RESIDENCY_COUNT 7

/* The first match, to free, or NULL. */
static char *find_path(const char *folder, const char *pattern)
{
    char *whole = xasprintf("%s/%s", folder, pattern);
    glob_t found = {0};
    char *path = glob(whole, 0, NULL, &found) ? NULL : xstrdup(found.gl_pathv[0]);

    globfree(&found);
    free(whole);
    return path;
}

static void open_amdgpu(struct gpu_device *device, const char *card)
{
    char *clock = find_path(device->path, "hwmon/hwmon*/freq1_input");

    (void)card;
    device->clock = clock ? kernel_file_open("%s", clock) : -1;
    device->busy = kernel_file_open("%s/gpu_busy_percent", device->path);
    device->metrics = kernel_file_open("%s/gpu_metrics", device->path);
    free(clock);
}

/* Their `status` is also set for reasons that slow nothing. */
static void open_intel_throttles(struct gpu_device *device, const char *folder, const char *prefix)
{
    static const char *const reasons[GPU_MAX_THROTTLE_FILES] = {
        "pl1", "pl2", "pl4", "thermal", "prochot", "ratl", "vr_thermalert", "vr_tdc"};

    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
        int fd = kernel_file_open("%s/%sreason_%s", folder, prefix, reasons[i]);
        if (fd >= 0)
            device->throttles[device->throttle_count++] = fd;
    }
}

static void open_i915(struct gpu_device *device, const char *card)
{
    if (!card)
        return;
    device->clock = kernel_file_open("%s/gt_act_freq_mhz", card);
    open_intel_throttles(device, card, "gt/gt0/throttle_");
}

static void open_xe(struct gpu_device *device, const char *card)
{
    (void)card;
    device->clock = kernel_file_open("%s/tile0/gt0/freq0/act_freq", device->path);
    open_intel_throttles(device, device->path, "tile0/gt0/freq0/throttle/");
}

/* To tell a client's times, xe locks each of its buffers. */
static const struct gpu_driver drivers[] = {
    {"amdgpu", 100 * NS_PER_MS, false, open_amdgpu, 1000000},
    {"i915", 100 * NS_PER_MS, false, open_i915, 1},
    {"xe", 500 * NS_PER_MS, true, open_xe, 1},
};

char *gpu_device_path(const char *root, const char *node)
{
    char *link = xasprintf("%s/sys/class/drm/%s/device", root, node);
    char *path = realpath(link, NULL);

    free(link);
    return path;
}

bool gpu_device_init(struct gpu_device *device, const char *path)
{
    char *link = xasprintf("%s/driver", path), *driver = realpath(link, NULL);

    *device = (struct gpu_device){.clock = -1, .busy = -1, .metrics = -1};
    for (size_t i = 0; driver && i < ARRAY_SIZE(drivers); i++) {
        if (!strcmp(basename(driver), drivers[i].name))
            device->driver = &drivers[i];
    }
    free(driver);
    free(link);
    if (!device->driver)
        return false;

    char *card = find_path(path, "drm/card*");
    device->path = xstrdup(path);
    device->runtime_status = kernel_file_open("%s/power/runtime_status", path);
    device->driver->open(device, card);
    free(card);
    return true;
}

void gpu_device_finish(struct gpu_device *device)
{
    kernel_file_close(device->runtime_status);
    kernel_file_close(device->clock);
    kernel_file_close(device->busy);
    kernel_file_close(device->metrics);
    for (size_t i = 0; i < device->throttle_count; i++)
        kernel_file_close(device->throttles[i]);
    free(device->path);
}

/* A device without runtime power management never sleeps. */
bool gpu_device_is_awake(const struct gpu_device *device)
{
    char status[32];

    return !kernel_file_read(device->runtime_status, status, sizeof(status)) ||
           !strcmp(status, "active\n") || !strcmp(status, "unsupported\n");
}

/* The layout of gpu_metrics goes by its version. Returns false if it does not tell. */
static bool read_amd_throttled(struct gpu_device *device, int64_t now_ns, bool *is_throttled)
{
    char bytes[512];
    struct cursor metrics =
        cursor_over(bytes, kernel_file_read(device->metrics, bytes, sizeof(bytes)));
    struct cursor header = metrics;

    cursor_take(&header, 2);
    uint8_t format = cursor_u8(&header), content = cursor_u8(&header);
    if (format == 3 && content == 0) {
        uint64_t cycles = 0;
        cursor_take(&metrics, AMD_RESIDENCIES_OFFSET);
        for (int i = 0; i < AMD_RESIDENCY_COUNT; i++)
            cycles += cursor_u32(&metrics);
        *is_throttled =
            device->throttled_cycles.read_ns && cycles != device->throttled_cycles.value;
        device->throttled_cycles = (struct kernel_total){cycles, now_ns};
        return !metrics.failed;
    }
    if (format == 1 && content == 3)
        cursor_take(&metrics, AMD_DGPU_THROTTLERS_OFFSET);
    else if (format == 2 && content >= 2 && content <= 4)
        cursor_take(&metrics, AMD_APU_THROTTLERS_OFFSET);
    else
        return false;

    /* A field that the firmware does not fill is all ones. */
    uint64_t throttlers = cursor_u64(&metrics);
    *is_throttled = throttlers & AMD_THROTTLERS;
    return !metrics.failed && throttlers != UINT64_MAX;
}

void gpu_device_read_sensors(struct gpu_device *device, int64_t now_ns, reading_list *readings)
{
    bool is_throttled = false, tells = read_amd_throttled(device, now_ns, &is_throttled);
    uint64_t value;

    /* Intel's clock reads 0 between two batches, which is no drop. */
    if (kernel_file_number(device->clock, &value) && value)
        readings_add_level(readings, NOTED_GPU_CLOCK, now_ns,
                           value / device->driver->clock_units_per_mhz);
    if (kernel_file_number(device->busy, &value))
        readings_add_level(readings, NOTED_GPU_BUSY, now_ns, value);
    for (size_t i = 0; i < device->throttle_count && !is_throttled; i++) {
        tells |= kernel_file_number(device->throttles[i], &value);
        is_throttled = value;
    }
    if (tells)
        readings_add_level(readings, NOTED_GPU_THROTTLED, now_ns, is_throttled);
}
