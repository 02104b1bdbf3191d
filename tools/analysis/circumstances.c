#include "analysis/circumstances.h"

#include "util/alloc.h"
#include "util/time.h"

#define NEAR_BUDGET 0.9
#define HEAP_REACH_NS (200 * NS_PER_MS)
/* A runtime tells of new code a little after it has made it. */
#define JIT_LOAD_DELAY_NS (2 * NS_PER_MS)

/* Finds the id with the most time. */
struct vote {
    VEC(int64_t) sums_ns;
    struct map ids;
    uint32_t winner;
    int64_t winner_ns;
};

static void vote_add(struct vote *vote, uint32_t id, int64_t ns)
{
    if (!id)
        return;
    if (!map_get(&vote->ids, id, 0)) {
        vec_push(&vote->sums_ns, 0);
        map_put(&vote->ids, id, 0, (uint32_t)vote->sums_ns.count);
    }

    int64_t *sum_ns = &vote->sums_ns.items[map_get(&vote->ids, id, 0) - 1];
    *sum_ns += ns;
    if (*sum_ns > vote->winner_ns) {
        vote->winner = id;
        vote->winner_ns = *sum_ns;
    }
}

/* Ends the vote. Returns the winner if it has `least_ns`, or else 0. */
static uint32_t vote_finish(struct vote *vote, double least_ns)
{
    vec_finish(&vote->sums_ns);
    map_finish(&vote->ids);
    return (double)vote->winner_ns >= least_ns ? vote->winner : 0;
}

static bool is_blamed(const struct hitch *hitch, const struct step *step)
{
    bool was_running = step->kind == STEP_RUNNING && step->cause == CAUSE_CPU;

    return place_equals(step->place, hitch->place) &&
           (step->cause == hitch->cause ||
            (was_running && (hitch->cause == CAUSE_IO || hitch->cause == CAUSE_UNKNOWN)));
}

#define blamed_foreach(step, hitch, path)                                                          \
    vec_foreach (step, &(path)->steps)                                                             \
        if (is_blamed(hitch, step))

static double half_ns(const struct hitch *hitch)
{
    return hitch->culprit_ms * NS_PER_MS / 2;
}

static const char *text_or_null(const struct lookup *lookup, string_id text)
{
    return text ? lookup_text(lookup, text) : NULL;
}

static void find_subject(struct hitch *hitch, const struct lookup *lookup, const struct path *path)
{
    struct vote subjects = {0}, calls = {0};

    blamed_foreach (step, hitch, path) {
        vote_add(&subjects, step->about, step->end_ns - step->begin_ns);
        vote_add(&calls, step->place.thread ? lookup_slice(lookup, step->slice)->name : 0,
                 step->end_ns - step->begin_ns);
    }
    hitch->call = text_or_null(lookup, vote_finish(&calls, half_ns(hitch)));
    if (hitch->cause == CAUSE_COMPILE)
        hitch->compiles = (unsigned)subjects.sums_ns.count;

    string_id subject = vote_finish(&subjects, hitch->cause == CAUSE_IO ? half_ns(hitch) / 2 : 0);
    bool is_vulkan = hitch->cause == CAUSE_COMPILE || hitch->cause == CAUSE_PRESENT ||
                     hitch->cause == CAUSE_SYNC;
    if (subject && (hitch->cause == CAUSE_COMPILE || hitch->cause == CAUSE_IO))
        hitch->culprit = lookup_text(lookup, subject);
    else if (is_vulkan && hitch->call)
        hitch->culprit = hitch->call;
    else if (hitch->cause == CAUSE_PRESENT && !hitch->stack)
        hitch->culprit = "the display";
}

static void find_task(struct hitch *hitch, const struct lookup *lookup, const struct path *path)
{
    struct vote tasks = {0};

    blamed_foreach (step, hitch, path) {
        for (int64_t end_ns = step->end_ns, since_ns; end_ns > step->begin_ns; end_ns = since_ns) {
            const struct indexed_slice *task =
                slice_index_before(&lookup->tasks, hitch->place.thread, end_ns, &since_ns);

            since_ns = MAX(since_ns, step->begin_ns);
            vote_add(&tasks, task ? lookup_slice(lookup, task->slice)->name : 0, end_ns - since_ns);
        }
    }
    hitch->task = text_or_null(lookup, vote_finish(&tasks, half_ns(hitch) / 2));
}

/* Each piece of code is charged with the time since the one before it. */
static void find_jit(struct hitch *hitch, const struct lookup *lookup, const struct path *path)
{
    int64_t since_ns = INT64_MAX, end_ns = 0;
    struct vote codes = {0};

    blamed_foreach (step, hitch, path) {
        since_ns = MIN(since_ns, step->begin_ns);
        end_ns = MAX(end_ns, step->end_ns);
    }

    struct slice_range loads = slice_index_range(&lookup->jit_loads, hitch->place.thread,
                                                 MIN(since_ns, end_ns), end_ns + JIT_LOAD_DELAY_NS);
    for (size_t i = 0; i < loads.count; i++) {
        vote_add(&codes, lookup_slice(lookup, loads.items[i].slice)->name,
                 loads.items[i].begin_ns - since_ns + 1);
        since_ns = loads.items[i].begin_ns;
    }
    hitch->jit = lookup_text(lookup, vote_finish(&codes, 0));
}

static void find_rival(struct hitch *hitch, const struct walker *walker, const struct path *path)
{
    struct vote rivals = {0};
    state_list runs = {0};

    blamed_foreach (step, hitch, path) {
        const struct thread_state *next =
            schedule_state_at(&walker->lookup.timeline->schedule, step->place.thread, step->end_ns);

        cpu_runs_find(&walker->wakers.runs, step->begin_ns, step->end_ns, &runs);
        vec_foreach (run, &runs) {
            if (next && (*run)->cpu == next->cpu)
                vote_add(&rivals, (*run)->thread,
                         MIN((*run)->end_ns, step->end_ns) - MAX((*run)->begin_ns, step->begin_ns));
        }
    }
    hitch->rival = vote_finish(&rivals, half_ns(hitch));
    vec_finish(&runs);
}

/* The first thread of the program to come after the longest step that is blamed. */
static void find_waiter(struct hitch *hitch, const struct lookup *lookup, const struct path *path)
{
    thread_id later = 0;
    int64_t longest_ns = 0;

    vec_foreach (step, &path->steps) {
        thread_id thread = step->place.thread;

        if (is_blamed(hitch, step) && step->end_ns - step->begin_ns > longest_ns) {
            longest_ns = step->end_ns - step->begin_ns;
            hitch->waiter = later;
        }
        if (thread && thread != hitch->place.thread &&
            lookup_process_of(lookup, thread) == hitch->series->process)
            later = thread;
    }
}

static double heap_fill(const struct heap_reading *heap)
{
    return heap && heap->budget ? (double)heap->usage / (double)heap->budget : 0;
}

static void find_heap(struct hitch *hitch, const struct timeline *timeline)
{
    vec_foreach (heap, &timeline->graphics.heap_readings) {
        if (heap->process == hitch->series->process &&
            heap->time_ns >= hitch->row->begin_ns - HEAP_REACH_NS &&
            heap->time_ns <= hitch->row->end_ns + HEAP_REACH_NS &&
            heap_fill(heap) >= MAX(NEAR_BUDGET, heap_fill(hitch->heap)))
            hitch->heap = heap;
    }
}

static const char *why_unknown(const struct hitch *hitch, const struct lookup *lookup)
{
    if (hitch->row->is_omitted)
        return "its events were not kept";
    if (lookup_has_loss(lookup, hitch->series->process, hitch->row->begin_ns, hitch->row->end_ns))
        return "events were lost";
    if (hitch->place.queue)
        return "a batch began late, with nothing in the capture to hold it";
    return "it was outside Vulkan, and the capture has no context switches";
}

void circumstances_add(struct hitch *hitch, struct walker *walker, const struct path *path)
{
    const struct lookup *lookup = &walker->lookup;

    find_subject(hitch, lookup, path);
    find_waiter(hitch, lookup, path);
    find_heap(hitch, lookup->timeline);
    if (hitch->place.thread)
        find_task(hitch, lookup, path);
    if (hitch->cause == CAUSE_PREEMPTED)
        find_rival(hitch, walker, path);
    if (hitch->cause == CAUSE_CPU &&
        functions_stack_traits(&walker->functions, hitch->stack) & TRAIT_JIT_COMPILER)
        find_jit(hitch, lookup, path);
    if (hitch->cause == CAUSE_UNKNOWN && !hitch->note)
        hitch->note = why_unknown(hitch, lookup);
}
