/* The CPUs' clocks and heat. Reading them can interrupt other CPUs, or wait for firmware. */
#pragma once

#include "record/machine/readings.h"

struct cpu_sensors {
    VEC(int) clocks, throttle_counts;
    int temperature;
    struct kernel_total throttles;
};

void cpu_sensors_init(struct cpu_sensors *sensors, const char *root);
void cpu_sensors_finish(struct cpu_sensors *sensors);

/* These return false if the machine has no such sensor. */
bool cpu_sensors_read_clock(struct cpu_sensors *sensors, int64_t now_ns, reading_list *readings);
bool cpu_sensors_read_heat(struct cpu_sensors *sensors, int64_t now_ns, reading_list *readings);
