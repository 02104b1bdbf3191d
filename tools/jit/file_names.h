/* The names by which perf knows a runtime's files, in any letter case. Each returns the pid in the
 * name, or 0 for any other name. */
#pragma once

#include <stdint.h>

#define PERF_MAP_FOLDER "/tmp"
#define PERF_MAP_NAME "perf-%d.map"
#define JITDUMP_NAME "jit-%d.dump"
/* In a capture, for a process with more than one. */
#define JITDUMP_LATER_NAME "jit-%d-%u.dump"

int32_t jitdump_name_pid(const char *path);
int32_t perf_map_name_pid(const char *path);
/* "jitted-PID-INDEX.so", which `perf inject -j` writes for each load. */
int32_t injected_name_pid(const char *path);
