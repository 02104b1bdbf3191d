/* The names of the counters that tell of the machine, for the analysis to find them by. They belong
 * to no process. Any of them may be missing. Times are totals in nanoseconds. */
#pragma once

/* Followed by a program's name, or by MACHINE_OTHERS for all those that took too little for one. */
#define MACHINE_CPU_TIME_OF "CPU time of "
#define MACHINE_GPU_TIME_OF "GPU time of "
#define MACHINE_OTHERS "other programs"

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
