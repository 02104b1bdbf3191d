#include "analysis/attribution/conditions.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "timeline/facts.h"
#include "util/time.h"

/* Of the extra time, for a counter to account for it. */
#define LEAST_SHARE 0.4
#define MOSTLY 0.6
/* A reading tells of what came before it, and may itself have been held up. */
#define READING_LAG_NS (20 * NS_PER_MS)
/* Threads' totals are read 50 ms apart, and say nothing of a shorter time. */
#define LEAST_TOTALLED_NS (100 * NS_PER_MS)
/* Other programs' times are read 30 ms apart, and cannot tell who ran in much less. */
#define LEAST_RIVALLED_NS (15 * NS_PER_MS)
/* How much longer work can take on an efficiency core. */
#define SLOW_CORE_RATIO 1.8
/* The kernel makes a thread sleep for this long, and a tick or two more. */
#define SPLIT_LOCK_NS (10 * NS_PER_MS)

static const char *name_of(const struct machine_counters *machine, const struct counter *counter)
{
    return strtab_get(&machine->timeline->strings, counter->name);
}

static const struct counter *find(const struct machine_counters *machine, const char *name)
{
    vec_foreach (counter, &machine->counters) {
        if (!strcmp(name_of(machine, *counter), name))
            return *counter;
    }
    return NULL;
}

void machine_counters_init(struct machine_counters *machine, const struct timeline *timeline)
{
    const char *mitigation = facts_find(timeline, MACHINE_FACT_SPLIT_LOCK_MITIGATE);

    *machine = (struct machine_counters){
        .timeline = timeline, .punishes_split_locks = mitigation && !strcmp(mitigation, "1")};
    vec_foreach (counter, &timeline->counters) {
        if (!counter->process && !counter->thread && counter->values.count > 1)
            vec_push(&machine->counters, counter);
    }
    machine->major_faults = find(machine, MACHINE_MAJOR_FAULTS);
    machine->gpu_evicted = find(machine, MACHINE_GPU_EVICTED);
    machine->cpu_pressure = find(machine, MACHINE_CPU_PRESSURE);
    machine->throttled_time = find(machine, MACHINE_THROTTLED_TIME);
    machine->steal_time = find(machine, MACHINE_STEAL_TIME);
    machine->memory_pressure = find(machine, MACHINE_MEMORY_PRESSURE);
    machine->cgroup_memory_pressure = find(machine, MACHINE_CGROUP_MEMORY_PRESSURE);
    machine->cpu_clock = find(machine, MACHINE_CPU_CLOCK);
    machine->gpu_clock = find(machine, MACHINE_GPU_CLOCK);
    machine->swap_ins = find(machine, MACHINE_SWAP_INS);
}

void machine_counters_finish(struct machine_counters *machine)
{
    vec_finish(&machine->counters);
}

/* For each nanosecond of the frames. */
static double rate_in(const struct counter *counter, const frame_set *frames, int64_t lag_ns)
{
    double growth = 0, ns = 0;

    vec_foreach (row, frames) {
        growth += counter_growth(counter, (*row)->begin_ns, (*row)->end_ns + lag_ns);
        ns += (double)((*row)->end_ns - (*row)->begin_ns + lag_ns);
    }
    return ns > 0 ? growth / ns : 0;
}

static double usual_rate_of(const struct counter *counter, const struct difference *difference)
{
    return rate_in(counterparts_other_counter(difference->counterparts, counter), difference->usual,
                   0);
}

static int64_t lag_of(const struct difference *difference)
{
    return difference->slow->count == 1 ? READING_LAG_NS : 0;
}

/* The mean length. */
static double frames_ns(const frame_set *frames, int64_t lag_ns)
{
    double ns = 0;

    vec_foreach (row, frames)
        ns += (double)((*row)->end_ns - (*row)->begin_ns + lag_ns) / (double)frames->count;
    return ns;
}

static double slow_ns(const struct difference *difference)
{
    return frames_ns(difference->slow, lag_of(difference));
}

/* Readings can be further apart than frames, so that a hitch's neighbours share in its growth. The
 * whole run then tells better what is usual. */
static double extra_growth(const struct counter *counter, const struct difference *difference)
{
    if (!counter || !counter->values.count)
        return 0;

    const struct counter_reading *first = counter->values.items, *last = vec_last(&counter->values);
    double run_rate = (last->value - first->value) / (double)MAX(last->time_ns - first->time_ns, 1);
    double usual_rate = fmin(usual_rate_of(counter, difference), run_rate);

    return (rate_in(counter, difference->slow, lag_of(difference)) - usual_rate) *
           slow_ns(difference);
}

/* What holds the program itself up counts in full, however often it does so. */
static double extra_stall_ns(const struct counter *counter, const struct difference *difference)
{
    return rate_in(counter, difference->slow, lag_of(difference)) * slow_ns(difference) -
           usual_rate_of(counter, difference) * frames_ns(difference->usual, 0);
}

/* A counter of events has moved if it grew at least twice as fast as usual. */
static bool has_jumped(const struct counter *counter, const struct difference *difference)
{
    double growth = rate_in(counter, difference->slow, lag_of(difference)) * slow_ns(difference);

    return growth >= 1 && extra_growth(counter, difference) > growth / 2;
}

static double mean_level(const struct counter *counter, const frame_set *frames)
{
    double sum = 0;

    vec_foreach (row, frames)
        sum += counter_at(counter, (*row)->end_ns);
    return frames->count ? sum / (double)frames->count : 0;
}

static double usual_level(const struct counter *counter, const struct difference *difference)
{
    return mean_level(counterparts_other_counter(difference->counterparts, counter),
                      difference->usual);
}

static double drop_of(const struct counter *clock, const struct difference *difference)
{
    double level = mean_level(clock, difference->slow);

    return level > 0 ? usual_level(clock, difference) / level : 0;
}

/* One that is always busy counts for less than one that came with the slow frames. */
static struct rival find_rival(const struct machine_counters *machine,
                               const struct difference *difference, const char *prefix)
{
    struct rival rival = {0};
    double most_ns = 0;

    vec_foreach (counter, &machine->counters) {
        const char *name = name_of(machine, *counter);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;

        double ns = rate_in(*counter, difference->slow, lag_of(difference)) * slow_ns(difference);
        double extra_ns = fmax(extra_growth(*counter, difference), 0);
        rival.ns += ns;
        rival.extra_ns += extra_ns;
        if (ns + 2 * extra_ns > most_ns) {
            most_ns = ns + 2 * extra_ns;
            rival.name = name + strlen(prefix);
        }
    }
    return rival;
}

static double slow_core_share(const struct timeline *timeline, thread_id thread,
                              const frame_set *frames)
{
    double ns = 0, slow_core_ns = 0;

    vec_foreach (row, frames) {
        struct thread_state_range states =
            schedule_states(&timeline->schedule, thread, (*row)->begin_ns, (*row)->end_ns);

        for (const struct thread_state *state = states.items; states.count--; state++) {
            enum core_kind kind = timeline_core_kind(timeline, state->cpu);
            double run_ns = state->kind != THREAD_RUNNING
                                ? 0
                                : (double)(MIN(state->end_ns, (*row)->end_ns) -
                                           MAX(state->begin_ns, (*row)->begin_ns));
            ns += run_ns;
            slow_core_ns += kind == CORE_EFFICIENCY || kind == CORE_LOW_POWER ? run_ns : 0;
        }
    }
    return ns > 0 ? slow_core_ns / ns : 0;
}

/* Of the thread with the most time on the path. */
static bool moved_to_slow_cores(const struct timeline *timeline,
                                const struct difference *difference)
{
    struct costs sums = {0};

    costs_sum_executors(&sums, &difference->by_thread);

    struct counterparts *counterparts = difference->counterparts;
    struct executor own = sums.items.count ? sums.items.items->executor : (struct executor){0};
    thread_id usual = counterparts_other_executor(counterparts, own).thread;
    costs_finish(&sums);
    return timeline->core_kinds &&
           slow_core_share(timeline, own.thread, difference->slow) >
               slow_core_share(counterparts ? counterparts->other->timeline : timeline, usual,
                               difference->usual) +
                   0.5;
}

/* Like a page fault, the penalty is a sleep outside any system call. But it reads no page in. */
static double split_lock_ns(const struct machine_counters *machine,
                            const struct difference *difference)
{
    double ns = 0;

    if (!machine->punishes_split_locks || has_jumped(machine->major_faults, difference))
        return 0;
    vec_foreach (step, &difference->path.steps) {
        int64_t length_ns = step->end_ns - step->begin_ns;
        if (step->kind == STEP_ASLEEP && step->state &&
            step->state->sleep.cause == SLEEP_PAGE_FAULT && length_ns >= SPLIT_LOCK_NS &&
            length_ns < 3 * SPLIT_LOCK_NS)
            ns += (double)length_ns;
    }
    return ns / (double)difference->slow->count;
}

struct conditions conditions_find(const struct machine_counters *machine,
                                  const struct difference *difference)
{
    const struct counter *evicted = machine->gpu_evicted;

    return (struct conditions){
        .cpu_rival = find_rival(machine, difference, MACHINE_CPU_TIME_OF),
        .gpu_rival = find_rival(machine, difference, MACHINE_GPU_TIME_OF),
        .crowded_share = rate_in(machine->cpu_pressure, difference->slow, 0),
        .slow_ns = frames_ns(difference->slow, 0) * (double)difference->slow->count,
        .has_samples = machine->timeline->profile.samples.count,
        .cpu_pressure_ns = extra_growth(machine->cpu_pressure, difference),
        .throttled_ns = extra_stall_ns(machine->throttled_time, difference),
        .stolen_ns = extra_growth(machine->steal_time, difference),
        .memory_pressure_ns = fmax(extra_growth(machine->memory_pressure, difference),
                                   extra_growth(machine->cgroup_memory_pressure, difference)),
        .cpu_clock_ratio = drop_of(machine->cpu_clock, difference),
        .gpu_clock_ratio = drop_of(machine->gpu_clock, difference),
        .moved_to_slow_cores = moved_to_slow_cores(machine->timeline, difference),
        .split_lock_ns = split_lock_ns(machine, difference),
        .has_swapped = has_jumped(machine->swap_ins, difference),
        .has_evicted = mean_level(evicted, difference->slow) > usual_level(evicted, difference),
    };
}

enum cause conditions_thread_cause(const struct timeline *timeline,
                                   const struct difference *difference, thread_id thread,
                                   double extra_ns)
{
    const struct counter *running =
        timeline_find_counter(timeline, 0, thread, MACHINE_RUNNING_TIME);
    const struct counter *waiting =
        timeline_find_counter(timeline, 0, thread, MACHINE_WAITING_TIME);

    if (!thread || !running ||
        slow_ns(difference) * (double)difference->slow->count < LEAST_TOTALLED_NS)
        return CAUSE_UNKNOWN;

    double waiting_ns = extra_growth(waiting, difference);
    double running_ns = rate_in(running, difference->slow, 0) * frames_ns(difference->slow, 0) -
                        usual_rate_of(running, difference) * frames_ns(difference->usual, 0);
    if (fmax(waiting_ns, running_ns) > LEAST_SHARE * extra_ns)
        return waiting_ns > running_ns ? CAUSE_PREEMPTED : CAUSE_CPU;
    return CAUSE_BLOCKED;
}

enum crowding conditions_crowding(const struct conditions *conditions, double extra_ns)
{
    if (conditions->cpu_rival.extra_ns > extra_ns &&
        conditions->cpu_pressure_ns > LEAST_SHARE * extra_ns / 2)
        return CROWDING_SUDDEN;
    if (conditions->throttled_ns > LEAST_SHARE * extra_ns)
        return CROWDING_THROTTLED;
    return conditions->crowded_share > MOSTLY && conditions->cpu_rival.ns > extra_ns
               ? CROWDING_STEADY
               : CROWDING_NONE;
}

/* The same work takes longer by as much as the clock is slower. */
static bool clock_accounts_for(const struct hitch *hitch, double ratio)
{
    return hitch->usual_ms * (ratio - 1) > LEAST_SHARE * hitch_extra_ms(hitch);
}

static enum condition of_preemption(const struct conditions *conditions, const struct hitch *hitch,
                                    double least_ns)
{
    if (conditions->throttled_ns > least_ns)
        return CONDITION_CPU_QUOTA;
    if (conditions->slow_ns < LEAST_RIVALLED_NS)
        return CONDITION_NONE;
    if (conditions->cpu_rival.ns > least_ns && !hitch->rival)
        return CONDITION_CPU_RIVAL;
    if (conditions->cpu_rival.extra_ns > 2 * least_ns)
        return CONDITION_CPU_RIVAL;
    return conditions->stolen_ns > least_ns ? CONDITION_CPU_STOLEN : CONDITION_NONE;
}

static enum condition of_gpu(const struct conditions *conditions, const struct hitch *hitch,
                             double least_ns)
{
    if (conditions->gpu_rival.extra_ns > least_ns)
        return CONDITION_GPU_RIVAL;
    if (conditions->has_evicted)
        return CONDITION_GPU_EVICTION;
    return clock_accounts_for(hitch, conditions->gpu_clock_ratio) ? CONDITION_GPU_CLOCK
                                                                  : CONDITION_NONE;
}

static enum condition of_work(const struct conditions *conditions, const struct hitch *hitch)
{
    if (clock_accounts_for(hitch, conditions->cpu_clock_ratio))
        return CONDITION_CPU_CLOCK;
    return conditions->moved_to_slow_cores && clock_accounts_for(hitch, SLOW_CORE_RATIO)
               ? CONDITION_SLOW_CORE
               : CONDITION_NONE;
}

static enum condition find_condition(const struct conditions *conditions, const struct hitch *hitch,
                                     bool is_new)
{
    double least_ns = LEAST_SHARE * hitch_extra_ms(hitch) * NS_PER_MS;
    bool in_kernel = hitch->cause == CAUSE_CPU && hitch->owner == OWNER_KERNEL;

    /* Without samples, a software GPU that is throttled reads as a slow one. */
    if (conditions->throttled_ns > least_ns && !is_new &&
        (hitch->shares[CAUSE_PREEMPTED] > LEAST_SHARE || !conditions->has_samples))
        return CONDITION_CPU_QUOTA;
    if (hitch->cause == CAUSE_PREEMPTED)
        return of_preemption(conditions, hitch, least_ns);
    if (hitch->cause == CAUSE_GPU)
        return is_new ? CONDITION_NONE : of_gpu(conditions, hitch, least_ns);
    if (hitch->cause == CAUSE_CPU && !in_kernel)
        return is_new ? CONDITION_NONE : of_work(conditions, hitch);
    if (hitch->cause == CAUSE_COMPILE || hitch->cause == CAUSE_SYNC)
        return CONDITION_NONE;
    if (conditions->memory_pressure_ns > least_ns)
        return conditions->has_swapped && !in_kernel ? CONDITION_SWAP : CONDITION_RECLAIM;
    if (hitch->cause == CAUSE_IO && conditions->split_lock_ns > least_ns)
        return CONDITION_SPLIT_LOCK;
    return in_kernel && conditions->stolen_ns > least_ns ? CONDITION_CPU_STOLEN : CONDITION_NONE;
}

static enum owner owner_of_rival(const char *name)
{
    static const char display_servers[] =
        "@(Xorg|Xwayland|Xvfb|gamescope?(-wl)|gnome-shell|kwin_@(wayland|x11)|weston|sway|Hyprland|"
        "cosmic-comp|picom)";

    if (!strcmp(name, MACHINE_RECORDER))
        return OWNER_QPROF;
    if (*name == '[')
        return OWNER_KERNEL;
    return fnmatch(display_servers, name, FNM_EXTMATCH) ? OWNER_PROCESS : OWNER_COMPOSITOR;
}

bool conditions_blame(const struct conditions *conditions, struct hitch *hitch, bool is_new)
{
    static const enum owner owners[] = {
        [CONDITION_CPU_RIVAL] = OWNER_PROCESS,     [CONDITION_CPU_QUOTA] = OWNER_KERNEL,
        [CONDITION_CPU_STOLEN] = OWNER_HARDWARE,   [CONDITION_CPU_CLOCK] = OWNER_HARDWARE,
        [CONDITION_SLOW_CORE] = OWNER_HARDWARE,    [CONDITION_RECLAIM] = OWNER_KERNEL,
        [CONDITION_SWAP] = OWNER_KERNEL,           [CONDITION_SPLIT_LOCK] = OWNER_KERNEL,
        [CONDITION_GPU_RIVAL] = OWNER_PROCESS,     [CONDITION_GPU_CLOCK] = OWNER_HARDWARE,
        [CONDITION_GPU_EVICTION] = OWNER_HARDWARE,
    };

    hitch->condition = find_condition(conditions, hitch, is_new);
    if (!hitch->condition) {
        if (conditions->throttled_ns > LEAST_SHARE * hitch_extra_ms(hitch) * NS_PER_MS)
            hitch->note = "that used up its cgroup's CPU quota";
        return false;
    }
    hitch->owner = owners[hitch->condition];
    hitch->note = NULL;
    if (hitch->condition == CONDITION_SPLIT_LOCK) {
        hitch->cause = CAUSE_BLOCKED;
        hitch->shares[CAUSE_BLOCKED] += hitch->shares[CAUSE_IO];
        hitch->shares[CAUSE_IO] = 0;
    }
    if (hitch->condition == CONDITION_CPU_QUOTA) {
        hitch->cause = CAUSE_PREEMPTED;
        hitch->culprit = "no free CPU";
        hitch->culprit_ms = hitch_extra_ms(hitch);
        hitch->rival = 0;
    }
    if (hitch->condition == CONDITION_GPU_RIVAL)
        hitch->rival_program = conditions->gpu_rival.name;
    if (hitch->condition == CONDITION_CPU_RIVAL) {
        hitch->culprit = hitch->rival_program = conditions->cpu_rival.name;
        hitch->rival = 0;
        hitch->owner = owner_of_rival(hitch->culprit);
    }
    return true;
}
