#include "record/machine/cgroup.h"

#include "record/machine/kernel_file.h"
#include "record/machine/pressure.h"
#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/time.h"

#define MOUNT "/sys/fs/cgroup"
#define USUAL_PERIOD_NS (100 * NS_PER_MS)

struct cgroup_level {
    int cpu_stat;
    bool has_quota;
    struct kernel_total throttled;
};

void cgroup_init(struct cgroup *cgroup, const char *root)
{
    *cgroup = (struct cgroup){.root = root, .memory_pressure = -1};
}

static void close_files(struct cgroup *cgroup)
{
    vec_foreach (level, &cgroup->levels)
        kernel_file_close(level->cpu_stat);
    cgroup->levels.count = 0;
    kernel_file_close(cgroup->memory_pressure);
    cgroup->memory_pressure = -1;
    cgroup->memory_total = (struct kernel_total){0};
}

void cgroup_finish(struct cgroup *cgroup)
{
    close_files(cgroup);
    vec_finish(&cgroup->levels);
    free(cgroup->membership);
}

/* Takes `path` apart. In a container only the top of it may be there. */
static void open_levels(struct cgroup *cgroup, const char *mount, char *path)
{
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        int fd =
            strcmp(path, "/") ? kernel_file_open("%s%s%s/cpu.stat", cgroup->root, mount, path) : -1;
        if (fd >= 0)
            vec_push(&cgroup->levels, (struct cgroup_level){.cpu_stat = fd});
    }
}

/* The root cgroup has the machine's own pressure, and is told by its lack of events. */
static void open_pressure(struct cgroup *cgroup, const char *mount, const char *path)
{
    if (cgroup->memory_pressure < 0 &&
        *kernel_file_line("%s%s%s/cgroup.events", cgroup->root, mount, path).text)
        cgroup->memory_pressure =
            kernel_file_open("%s%s%s/memory.pressure", cgroup->root, mount, path);
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (!strcmp(name, "cpu"))
            return true;
    }
    return false;
}

/* Each line is "ID:CONTROLLERS:PATH". Version 2 names no controllers. */
static void open_files(struct cgroup *cgroup, char *membership)
{
    for (char *path; (path = strsep(&membership, "\n"));) {
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (path && !*controllers) {
            open_pressure(cgroup, MOUNT, path);
            open_pressure(cgroup, MOUNT "/unified", path);
            open_levels(cgroup, MOUNT, path);
        } else if (path && lists_cpu(controllers)) {
            open_levels(cgroup, MOUNT "/cpu", path);
        }
    }
}

bool cgroup_follow(struct cgroup *cgroup, pid_t game)
{
    char text[4096];

    if (proc_read(text, sizeof(text), "%s/proc/%d/cgroup", cgroup->root, (int)game) > 0 &&
        (!cgroup->membership || strcmp(text, cgroup->membership) != 0)) {
        close_files(cgroup);
        free(cgroup->membership);
        cgroup->membership = xstrdup(text);
        open_files(cgroup, text);
    }
    vec_foreach (level, &cgroup->levels) {
        if (!level->has_quota && kernel_file_read(level->cpu_stat, text, sizeof(text)))
            level->has_quota = kernel_text_number(text, "nr_periods ");
    }
    return cgroup->levels.count || cgroup->memory_pressure >= 0;
}

void cgroup_read(struct cgroup *cgroup, int64_t now_ns, reading_list *readings)
{
    uint64_t total_ns;
    char text[1024];

    if (pressure_file_read(cgroup->memory_pressure, &total_ns))
        readings_add_total(readings, NOTED_CGROUP_MEMORY_PRESSURE, &cgroup->memory_total, now_ns,
                           total_ns);
    vec_foreach (level, &cgroup->levels) {
        if (!level->has_quota || !kernel_file_read(level->cpu_stat, text, sizeof(text)))
            continue;
        total_ns = kernel_text_number(text, "throttled_usec ") * 1000 +
                   kernel_text_number(text, "throttled_time ");

        /* The kernel counts a throttled span when it ends, and once for each CPU. */
        struct machine_reading *reading =
            readings_add_total(readings, NOTED_THROTTLED_TIME, &level->throttled, now_ns, total_ns);
        if (reading)
            reading->since_ns -= (int64_t)MIN(reading->value, USUAL_PERIOD_NS);
    }
}
