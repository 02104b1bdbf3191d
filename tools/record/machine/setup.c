#include "record/machine/setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/machine.h"
#include "util/alloc.h"

#define CPUS "/sys/devices/system/cpu"
/* Cores of one kind differ a little in capacity where some of them boost higher. */
#define PERFORMANCE_CAPACITY_PERCENT 75

/* Of a list such as "0-3,8". */
static size_t parse_cpus(const char *list, bool is_listed[MACHINE_MAX_CPUS])
{
    size_t count = 0;

    memset(is_listed, 0, MACHINE_MAX_CPUS);
    for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        size_t first = strtoul(list, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < MACHINE_MAX_CPUS; cpu++) {
            is_listed[cpu] = true;
            count = MAX(count, cpu + 1);
        }
    }
    return count;
}

size_t machine_online_cpus(const char *root, bool is_online[MACHINE_MAX_CPUS])
{
    return parse_cpus(kernel_file_line("%s" CPUS "/online", root).text, is_online);
}

static void mark_by_capacity(const char *root, char *kinds, size_t count)
{
    unsigned long capacities[MACHINE_MAX_CPUS], highest = 0;

    for (size_t cpu = 0; cpu < count; cpu++) {
        capacities[cpu] =
            strtoul(kernel_file_line("%s" CPUS "/cpu%zu/cpu_capacity", root, cpu).text, NULL, 10);
        highest = MAX(highest, capacities[cpu]);
    }
    for (size_t cpu = 0; cpu < count; cpu++) {
        if (capacities[cpu])
            kinds[cpu] = capacities[cpu] * 100 >= highest * PERFORMANCE_CAPACITY_PERCENT
                             ? CORE_PERFORMANCE
                             : CORE_EFFICIENCY;
    }
}

/* Returns whether there are several kinds. */
static bool read_core_kinds(const char *root, char *kinds, size_t count)
{
    static const struct {
        const char *unit;
        char kind;
    } intel[] = {
        {"cpu_core", CORE_PERFORMANCE},
        {"cpu_atom", CORE_EFFICIENCY},
        {"cpu_lowpower", CORE_LOW_POWER},
    };
    bool is_listed[MACHINE_MAX_CPUS];

    memset(kinds, CORE_UNKNOWN, count);
    kinds[count] = '\0';
    mark_by_capacity(root, kinds, count);
    for (size_t i = 0; i < ARRAY_SIZE(intel); i++) {
        parse_cpus(kernel_file_line("%s/sys/devices/%s/cpus", root, intel[i].unit).text, is_listed);
        for (size_t cpu = 0; cpu < count; cpu++) {
            if (is_listed[cpu])
                kinds[cpu] = intel[i].kind;
        }
    }
    return strchr(kinds, CORE_PERFORMANCE) &&
           (strchr(kinds, CORE_EFFICIENCY) || strchr(kinds, CORE_LOW_POWER));
}

/* The sysctl is there on other CPUs too, and does nothing. */
static bool detects_split_locks(const char *root)
{
    char text[8192];
    int fd = kernel_file_open("%s/proc/cpuinfo", root);

    kernel_file_read(fd, text, sizeof(text));
    kernel_file_close(fd);
    return strstr(text, " split_lock_detect");
}

void machine_setup_read(const char *root,
                        void (*add)(void *data, const char *key, const char *value), void *data)
{
    static const struct {
        const char *key, *path;
    } files[] = {
        {MACHINE_FACT_CLOCK_SOURCE,
         "/sys/devices/system/clocksource/clocksource0/current_clocksource"},
        {MACHINE_FACT_GOVERNOR, CPUS "/cpu0/cpufreq/scaling_governor"},
        {MACHINE_FACT_CPUFREQ_DRIVER, CPUS "/cpu0/cpufreq/scaling_driver"},
        {MACHINE_FACT_ENERGY_PREFERENCE, CPUS "/cpu0/cpufreq/energy_performance_preference"},
        {MACHINE_FACT_PLATFORM_PROFILE, "/sys/firmware/acpi/platform_profile"},
    };
    bool is_online[MACHINE_MAX_CPUS];
    size_t count = machine_online_cpus(root, is_online), online_count = 0;
    char text[MACHINE_MAX_CPUS + 1];

    for (size_t cpu = 0; cpu < count; cpu++)
        online_count += is_online[cpu];
    snprintf(text, sizeof(text), "%zu", online_count);
    if (online_count)
        add(data, MACHINE_FACT_CPU_COUNT, text);
    if (read_core_kinds(root, text, count))
        add(data, MACHINE_FACT_CORE_KINDS, text);

    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        struct kernel_line line = kernel_file_line("%s%s", root, files[i].path);
        if (*line.text)
            add(data, files[i].key, line.text);
    }

    struct kernel_line mitigates = kernel_file_line("%s/proc/sys/kernel/split_lock_mitigate", root);
    if (*mitigates.text && detects_split_locks(root))
        add(data, MACHINE_FACT_SPLIT_LOCK_MITIGATE, mitigates.text);
}
