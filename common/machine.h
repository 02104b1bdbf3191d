/* The names of the counters that tell of the machine, for the analysis to find them by. Most belong
 * to no process. Any of them may be missing. Times are totals in nanoseconds. */
#pragma once

/* Followed by a program's name, or by MACHINE_OTHERS for all those that took too little for one.
 * The name of a kernel thread is in brackets, as in ps. */
#define MACHINE_CPU_TIME_OF "CPU time of "
#define MACHINE_GPU_TIME_OF "GPU time of "
#define MACHINE_OTHERS "other programs"
/* The process that made the capture, once it has taken enough for a name. */
#define MACHINE_RECORDER "qprof's recorder"

/* These belong to a thread, and tell what it did in the kernel. */
#define THREAD_PAGE_FAULTS "page faults"
#define THREAD_BYTES_READ "bytes read"
#define THREAD_BYTES_WRITTEN "bytes written"

/* In which some thread of the machine waited for that. */
#define MACHINE_CPU_PRESSURE "CPU pressure"
#define MACHINE_MEMORY_PRESSURE "memory pressure"
#define MACHINE_IO_PRESSURE "I/O pressure"

#define MACHINE_STEAL_TIME "steal time" /* of all CPUs */
#define MACHINE_THROTTLED_TIME "cgroup throttling"
#define MACHINE_CGROUP_MEMORY_PRESSURE "cgroup memory pressure"

/* Totals of events. */
#define MACHINE_RECLAIM_STALLS "reclaim stalls"
#define MACHINE_SWAP_INS "pages swapped in"
#define MACHINE_MAJOR_FAULTS "major faults"
#define MACHINE_HEAT_THROTTLES "CPU heat throttles"

/* Levels. */
#define MACHINE_CPU_CLOCK "CPU clock"            /* MHz, of the fastest CPU */
#define MACHINE_GPU_CLOCK "GPU clock"            /* MHz */
#define MACHINE_GPU_THROTTLED "GPU throttled"    /* 1 for heat, power or current, or else 0 */
#define MACHINE_GPU_EVICTED "GPU memory evicted" /* bytes of the game's */

/* More totals of time. The last two are threads', and only there if sampling was not allowed. */
#define MACHINE_GAME_GPU_TIME "game's GPU time"
#define MACHINE_RUNNING_TIME "running time"
#define MACHINE_WAITING_TIME "waiting for a CPU"

/* More levels. */
#define MACHINE_CPU_TEMPERATURE "CPU temperature" /* degrees Celsius */
#define MACHINE_GPU_BUSY "GPU load"               /* percent, with all its clients */

/* The keys of the facts that tell how the machine was set up. Any of them may be missing. */
#define MACHINE_FACT_CPU_COUNT "cpu_count"
#define MACHINE_FACT_CLOCK_SOURCE "clock_source"
#define MACHINE_FACT_GOVERNOR "cpu_governor"
#define MACHINE_FACT_CPUFREQ_DRIVER "cpufreq_driver"
#define MACHINE_FACT_ENERGY_PREFERENCE "energy_preference"
#define MACHINE_FACT_PLATFORM_PROFILE "platform_profile"
/* The sysctl's value, and only on a CPU that detects split locks. */
#define MACHINE_FACT_SPLIT_LOCK_MITIGATE "split_lock_mitigate"
/* A letter of enum core_kind for each CPU, by number, and only if they differ. */
#define MACHINE_FACT_CORE_KINDS "core_kinds"
/* The sources that the machine lacked, with commas between them. */
#define MACHINE_FACT_UNWATCHED "unwatched"

enum core_kind {
    CORE_UNKNOWN = '-', /* or all are alike */
    CORE_PERFORMANCE = 'P',
    CORE_EFFICIENCY = 'E',
    CORE_LOW_POWER = 'L',
};
