#include "analysis/wake_suspects.h"

#include <string.h>

#include "analysis/sleep_kind.h"
#include "util/alloc.h"

#define LEAST_EVENT_EVIDENCE 2
#define MAX_ROUND_STATES 256
#define LONGEST_ROUND_NS 50000000
#define TICKER_FACTOR 0.2
#define MAX_ASKING_NS 100000
#define LEAST_TIMER_NS 1000000

static bool begins_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

void wake_suspects_init(struct wake_suspects *suspects, const struct lookup *lookup,
                        struct functions *functions)
{
    const struct timeline *timeline = lookup->timeline;

    *suspects = (struct wake_suspects){
        .lookup = lookup,
        .functions = functions,
        .roles = xcalloc(timeline->threads.count, sizeof(*suspects->roles)),
        .last_runs = xcalloc(timeline->threads.count, sizeof(*suspects->last_runs)),
    };
    cpu_runs_init(&suspects->runs, &timeline->schedule);
    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct thread *thread = &timeline->threads.items[id];
        const struct process *process = &timeline->processes.items[thread->process];
        const char *name = lookup_text(lookup, thread->name);

        if (thread->tid == process->pid ||
            slice_index_range(&lookup->calls, id, 0, INT64_MAX).count)
            suspects->roles[id] |= THREAD_DRIVES;
        if (begins_with(lookup_text(lookup, process->name), "wineserver"))
            suspects->roles[id] |= THREAD_RELAYS;
        if (!strcmp(name, "qprof-writer") || !strcmp(name, "qprof-gpu"))
            suspects->roles[id] |= THREAD_WATCHES;
    }
}

void wake_suspects_finish(struct wake_suspects *suspects)
{
    cpu_runs_finish(&suspects->runs);
    free(suspects->roles);
    free(suspects->last_runs);
    vec_finish(&suspects->nearby);
}

static struct wake_suspect nobody_for(struct wake_suspects *suspects,
                                      const struct thread_state *sleep, int64_t length_ns)
{
    unsigned traits = functions_stack_traits(suspects->functions, sleep->stack);
    enum sleep_cause cause = sleep->sleep.cause;
    bool may_time_out = traits & (TRAIT_TIMED_WAIT | TRAIT_TIME);

    /* Only a signal, or a thread of a process that is not recorded, could be the cause. */
    if (sleep->sleep.is_untimed)
        return (struct wake_suspect){.odds = 0.2, .likelihood = 0.005};
    /* wineserver's timers are too few to end many of its short sleeps. */
    if (suspects->roles[sleep->thread] & THREAD_RELAYS)
        return (struct wake_suspect){.odds = 0.2,
                                     .likelihood = length_ns < LEAST_TIMER_NS ? 0.01 : 1};
    if (traits & TRAIT_UNTIMED_WAIT && !may_time_out)
        return (struct wake_suspect){.odds = 0.2, .likelihood = 0.05};
    if (!may_time_out && (cause == SLEEP_UNKNOWN || cause == SLEEP_FUTEX || cause == SLEEP_PIPE))
        return (struct wake_suspect){.odds = 0.3, .likelihood = 1};
    return (struct wake_suspect){.odds = 1, .likelihood = 1};
}

/* For a thread that goes round on a short timer of its own, as one that mixes audio does: how often
 * it did during the sleep, and at least once. Had it been the waker, an earlier round would most
 * likely have done. 0 for any other thread. */
static size_t count_rounds(const struct wake_suspects *suspects, const struct thread_state *sleep,
                           const struct thread_state *run)
{
    const struct thread_state *first = suspects->lookup->timeline->schedule.states.items;
    const struct thread_state *latest = NULL;
    size_t rounds = 0;

    for (const struct thread_state *state = run; state > first && run - state < MAX_ROUND_STATES;) {
        if ((--state)->thread != run->thread || (latest && state->begin_ns < sleep->begin_ns))
            break;
        if (state->kind == THREAD_ASLEEP && !rounds++)
            latest = state;
    }
    bool ticks = latest && run->end_ns - latest->begin_ns < LONGEST_ROUND_NS &&
                 sleep_example(suspects->lookup, latest)->sleep.cause == SLEEP_TIMER;
    return ticks ? rounds : 0;
}

/* Inside a Vulkan call a thread is in the driver, which never talks to wineserver. Nor can it have
 * got there since it asked, for it has had no answer yet. */
static bool is_ruled_out(const struct wake_suspects *suspects, const struct thread_state *sleep,
                         const struct thread_state *run)
{
    int64_t since_ns;

    if (!(suspects->roles[sleep->thread] & THREAD_RELAYS))
        return false;

    const struct indexed_slice *call = slice_index_before(
        &suspects->lookup->calls, run->thread, MIN(run->end_ns, sleep->end_ns), &since_ns);
    return call && lookup_slice(suspects->lookup, call->slice)->category == CATEGORY_VULKAN &&
           lookup_slice(suspects->lookup, call->slice)->role != ROLE_POLL;
}

static struct wake_suspect suspect_for(struct wake_suspects *suspects,
                                       const struct thread_state *sleep, enum sleep_cause cause,
                                       const struct thread_state *run)
{
    struct wake_evidence evidence = wake_evidence(suspects->functions, sleep, run);
    unsigned roles = suspects->roles[run->thread];
    bool is_relayed = (roles | suspects->roles[sleep->thread]) & THREAD_RELAYS;
    /* A game's main threads hand work on and keep running. Its workers mostly stop. */
    struct wake_suspect suspect = {
        .thread = run->thread,
        .odds = roles & THREAD_DRIVES ? 0.8 : 0.4,
        .likelihood = evidence.event + evidence.running * (roles & THREAD_DRIVES ? 3 : 0.7),
        .had_event = evidence.event >= LEAST_EVENT_EVIDENCE,
        .relays = roles & THREAD_RELAYS,
        .ran_ns = MIN(run->end_ns, sleep->end_ns),
    };

    if (lookup_process_of(suspects->lookup, run->thread) !=
        lookup_process_of(suspects->lookup, sleep->thread))
        suspect.likelihood *= cause == SLEEP_FUTEX ? 0.02 : is_relayed ? 2 : 0.3;
    size_t rounds = count_rounds(suspects, sleep, run);
    if (rounds) {
        suspect.likelihood *= TICKER_FACTOR / (double)rounds;
        suspect.had_event = false;
    }
    /* A thread that asks wineserver for something stops for the answer. */
    if (suspects->roles[sleep->thread] & THREAD_RELAYS &&
        run->end_ns > sleep->end_ns + MAX_ASKING_NS)
        suspect.likelihood *= 0.02;
    return suspect;
}

/* A woken thread shows as asleep until it has a CPU, which other programs may keep from it. */
static int64_t reach_of(const struct thread_state *sleep)
{
    int64_t length_ns = sleep->end_ns - sleep->begin_ns;

    return MIN(MIN(MAX(length_ns / 4, MAX_WAKE_LATENCY_NS), MAX_STARVED_LATENCY_NS), length_ns);
}

/* Only wineserver ends the sleep of a thread that has asked it for anything but a wait. */
static void keep_to_relay(struct wake_suspects *suspects, const struct thread_state *example,
                          struct wake_suspect *first, size_t count)
{
    bool has_relay = false;

    for (size_t i = 0; i < count; i++)
        has_relay |= first[i].relays;
    if (!has_relay || example->sleep.cause != SLEEP_PIPE ||
        !wine_ids_of(suspects->lookup->timeline, example->thread) ||
        functions_stack_traits(suspects->functions, example->stack) & TRAIT_OBJECT_WAIT)
        return;
    for (size_t i = 0; i < count; i++) {
        if (!first[i].relays)
            first[i].likelihood *= 0.001;
    }
}

void wake_suspects_add(struct wake_suspects *suspects, const struct thread_state *sleep,
                       wake_suspect_list *list)
{
    const struct thread_state *example = sleep_example(suspects->lookup, sleep);
    size_t first = list->count;

    vec_push(list, nobody_for(suspects, example, sleep->end_ns - sleep->begin_ns));
    cpu_runs_find(&suspects->runs, sleep->end_ns - reach_of(sleep), sleep->end_ns,
                  &suspects->nearby);
    vec_foreach (run, &suspects->nearby) {
        const struct thread_state **last = &suspects->last_runs[(*run)->thread];
        if (!*last || *run > *last)
            *last = *run;
    }
    vec_foreach (run, &suspects->nearby) {
        thread_id thread = (*run)->thread;
        if (suspects->last_runs[thread] != *run)
            continue;
        suspects->last_runs[thread] = NULL;
        if (thread != sleep->thread && !(suspects->roles[thread] & THREAD_WATCHES) &&
            !is_ruled_out(suspects, sleep, *run))
            vec_push(list, suspect_for(suspects, sleep, example->sleep.cause, *run));
    }
    keep_to_relay(suspects, example, list->items + first, list->count - first);
}
