#include "internal.h"

#include <stdio.h>

#define QUEUE_VIDEO_DECODE_BIT 0x20

struct settings settings;

static const char *text(const char *name, const char *fallback)
{
    const char *value = getenv(name);

    return value ? value : fallback;
}

static double number(const char *name, const char *fallback)
{
    const char *value = text(name, fallback);
    char *end;
    double parsed = strtod(value, &end);

    if (end == value || *end)
        fatal("%s: '%s' is not a number", name, value);
    return parsed;
}

static VkQueueFlags family_flags(const char *kind, size_t length)
{
    static const struct {
        const char *name;
        VkQueueFlags flags;
    } kinds[] = {
        {"graphics", VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT |
                         VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT},
        {"compute", VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT},
        {"transfer", VK_QUEUE_TRANSFER_BIT},
        {"video", QUEUE_VIDEO_DECODE_BIT},
        {"sparse", VK_QUEUE_SPARSE_BINDING_BIT},
    };

    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (strlen(kinds[i].name) == length && strncmp(kinds[i].name, kind, length) == 0)
            return kinds[i].flags;
    }
    fatal("FAKE_GPU_QUEUES: no such kind of family at '%s'", kind);
}

/* KIND[*QUEUES][/BITS],... */
static void read_families(char *rest)
{
    do {
        size_t length = strcspn(rest, "*/,");
        VkQueueFamilyProperties family = {
            family_flags(rest, length), 1, settings.valid_bits, {1, 1, 1}};

        rest += length;
        if (*rest == '*')
            family.queueCount = strtoul(rest + 1, &rest, 10);
        if (*rest == '/')
            family.timestampValidBits = strtoul(rest + 1, &rest, 10);
        if (settings.family_count == MAX_FAMILIES || (*rest && *rest != ','))
            fatal("FAKE_GPU_QUEUES: cannot take '%s'", rest);
        settings.families[settings.family_count++] = family;
    } while (*rest++);
}

void settings_read(void)
{
    const char *calibration = text("FAKE_GPU_CALIBRATION", "ext,khr");
    const char *local_clocks = text("FAKE_GPU_LOCAL_CLOCKS", "stage,swapchain");

    settings = (struct settings){
        .is_cpu = number("FAKE_GPU_CPU", "0") != 0,
        .vendor = (uint32_t)number("FAKE_GPU_VENDOR", "0x10005"),
        .period_ns = (float)number("FAKE_GPU_PERIOD_NS", "1"),
        .drift_ppm = number("FAKE_GPU_DRIFT_PPM", "0"),
        .epoch_ticks = (uint64_t)number("FAKE_GPU_EPOCH_TICKS", "1e9"),
        .valid_bits = (uint32_t)number("FAKE_GPU_VALID_BITS", "64"),
        .wrap_ms = number("FAKE_GPU_WRAP_MS", "0"),
        .ext_calibration = strstr(calibration, "ext"),
        .khr_calibration = strstr(calibration, "khr"),
        .raw_clock_only = number("FAKE_GPU_RAW_CLOCK_ONLY", "0") != 0,
        .stage_clock = strstr(local_clocks, "stage"),
        .swapchain_clock = strstr(local_clocks, "swapchain"),
        .skew_s = number("FAKE_GPU_SKEW_S", "0"),
        .deviation_ns = (uint64_t)number("FAKE_GPU_DEVIATION_NS", "0"),
        .fill_us = number("FAKE_GPU_FILL_US", "0"),
        .instant = number("FAKE_GPU_INSTANT", "0") != 0,
        .exit_handler = number("FAKE_GPU_EXIT_HANDLER", "0") != 0,
        .refuse_extras = number("FAKE_GPU_REFUSE_EXTRAS", "0") != 0,
        .fail_from = (uint64_t)number("FAKE_GPU_FAIL_FROM", "0"),
        .fail_only = (uint64_t)number("FAKE_GPU_FAIL_ONLY", "0"),
    };
    read_families((char *)text("FAKE_GPU_QUEUES", "graphics"));
}
