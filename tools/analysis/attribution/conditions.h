/* What went on around the program during slow frames, and whether that is what made them slow.
 *
 * A counter is blamed only where it moved with those frames, and by enough to account for them. */
#pragma once

#include "analysis/attribution/difference.h"

/* The counters of the machine that a timeline has. */
struct machine_counters {
    const struct timeline *timeline;
    VEC(const struct counter *) counters;
    /* Of those, or NULL. */
    const struct counter *major_faults, *gpu_evicted, *cpu_pressure, *throttled_time, *steal_time,
        *memory_pressure, *cgroup_memory_pressure, *cpu_clock, *gpu_clock, *swap_ins;
    bool punishes_split_locks;
};

void machine_counters_init(struct machine_counters *machine, const struct timeline *timeline);
void machine_counters_finish(struct machine_counters *machine);

struct rival {
    const char *name;    /* of the one that took most, or NULL */
    double ns, extra_ns; /* what all took in the mean slow frame, and how much more than usual */
};

/* Times are what the mean slow frame had more of than is usual. */
struct conditions {
    struct rival cpu_rival, gpu_rival;
    double slow_ns;       /* the length of all the slow frames */
    double crowded_share; /* of the slow frames, in which some thread waited for a CPU */
    double cpu_pressure_ns, throttled_ns, stolen_ns, memory_pressure_ns;
    double cpu_clock_ratio,
        gpu_clock_ratio; /* the usual clock over the slow frames'; 0 if unknown */
    bool has_samples;
    bool has_swapped, has_evicted;
    bool moved_to_slow_cores;
    double split_lock_ns; /* in sleeps that look like the kernel's penalty for one */
};

struct conditions conditions_find(const struct machine_counters *machine,
                                  const struct difference *difference);
/* Where nothing could be sampled, a thread's totals of time still tell whether it ran, waited for a
 * CPU or slept in `extra_ns`. Gives CAUSE_UNKNOWN if they do not. */
enum cause conditions_thread_cause(const struct timeline *timeline,
                                   const struct difference *difference, thread_id thread,
                                   double extra_ns);

/* How far threads that could run were kept from the CPUs for the extra time. */
enum crowding {
    CROWDING_NONE,
    /* The machine is always that busy. It casts doubt on a wait, and does not explain it. */
    CROWDING_STEADY,
    /* By its quota. A wait that nothing in the capture ended is likely part of it. */
    CROWDING_THROTTLED,
    /* It came with the slow frames, so it is their cause unless the capture proves another. */
    CROWDING_SUDDEN,
};

enum crowding conditions_crowding(const struct conditions *conditions, double extra_ns);
/* Moves the blame to the machine, if that accounts for it. `is_new` tells that usual frames do not
 * do the culprit's work. Returns whether it did. */
bool conditions_blame(const struct conditions *conditions, struct hitch *hitch, bool is_new);
