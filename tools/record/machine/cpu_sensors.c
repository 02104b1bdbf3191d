#include "record/machine/cpu_sensors.h"

#include "record/machine/setup.h"
#include "util/alloc.h"

#define CPU "%s/sys/devices/system/cpu/cpu%zu/"
#define HWMON "%s/sys/class/hwmon/hwmon%d/"
#define MAX_HWMONS 32

/* The first sensor of each of these drivers is that of the whole package. */
static int open_temperature(const char *root)
{
    static const char *const drivers[] = {"coretemp", "k10temp", "zenpower", "cpu_thermal"};

    for (int hwmon = 0; hwmon < MAX_HWMONS; hwmon++) {
        struct kernel_line name = kernel_file_line(HWMON "name", root, hwmon);
        for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
            if (!strcmp(name.text, drivers[i]))
                return kernel_file_open(HWMON "temp1_input", root, hwmon);
        }
    }
    return -1;
}

void cpu_sensors_init(struct cpu_sensors *sensors, const char *root)
{
    bool is_online[MACHINE_MAX_CPUS];
    size_t count = machine_online_cpus(root, is_online);
    int fd;

    *sensors = (struct cpu_sensors){.temperature = open_temperature(root)};
    for (size_t cpu = 0; cpu < count; cpu++) {
        if ((fd = kernel_file_open(CPU "cpufreq/scaling_cur_freq", root, cpu)) >= 0)
            vec_push(&sensors->clocks, fd);
        if ((fd = kernel_file_open(CPU "thermal_throttle/core_throttle_count", root, cpu)) >= 0)
            vec_push(&sensors->throttle_counts, fd);
    }
    if ((fd = kernel_file_open(CPU "thermal_throttle/package_throttle_count", root, (size_t)0)) >=
        0)
        vec_push(&sensors->throttle_counts, fd);
}

void cpu_sensors_finish(struct cpu_sensors *sensors)
{
    vec_foreach (fd, &sensors->clocks)
        kernel_file_close(*fd);
    vec_foreach (fd, &sensors->throttle_counts)
        kernel_file_close(*fd);
    kernel_file_close(sensors->temperature);
    vec_finish(&sensors->clocks);
    vec_finish(&sensors->throttle_counts);
}

bool cpu_sensors_read_clock(struct cpu_sensors *sensors, int64_t now_ns, reading_list *readings)
{
    uint64_t khz, fastest_khz = 0;

    vec_foreach (fd, &sensors->clocks) {
        if (kernel_file_number(*fd, &khz))
            fastest_khz = MAX(fastest_khz, khz);
    }
    if (fastest_khz)
        readings_add_level(readings, NOTED_CPU_CLOCK, now_ns, fastest_khz / 1000);
    return fastest_khz;
}

bool cpu_sensors_read_heat(struct cpu_sensors *sensors, int64_t now_ns, reading_list *readings)
{
    uint64_t count, throttles = 0, millidegrees;
    bool has_temperature = kernel_file_number(sensors->temperature, &millidegrees);

    if (has_temperature)
        readings_add_level(readings, NOTED_CPU_TEMPERATURE, now_ns, millidegrees / 1000);
    vec_foreach (fd, &sensors->throttle_counts)
        throttles += kernel_file_number(*fd, &count) ? count : 0;
    if (sensors->throttle_counts.count)
        readings_add_total(readings, NOTED_HEAT_THROTTLES, &sensors->throttles, now_ns, throttles);
    return has_temperature || sensors->throttle_counts.count;
}
