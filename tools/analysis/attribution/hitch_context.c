#include "analysis/attribution/hitch_context.h"

#include "analysis/attribution/jit_blame.h"
#include "analysis/base/tally.h"
#include "util/alloc.h"
#include "util/time.h"

/* Of a preempted frame's extra time. Less running than this is not looked into. */
#define LEAST_CPU_SHARE 0.1
#define NEAR_BUDGET 0.9
#define HEAP_REACH_NS (200 * NS_PER_MS)

static bool is_blamed(const struct hitch *hitch, const struct step *step)
{
    bool was_running = step->kind == STEP_RUNNING && step->cause == CAUSE_CPU;

    return executor_equals(step->executor, hitch->executor) &&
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
    struct tally subjects = {0}, calls = {0};

    blamed_foreach (step, hitch, path) {
        tally_add(&subjects, step->about, step->end_ns - step->begin_ns);
        tally_add(&calls, step->executor.thread ? lookup_slice(lookup, step->slice)->name : 0,
                  step->end_ns - step->begin_ns);
    }
    hitch->call = text_or_null(lookup, tally_finish(&calls, half_ns(hitch)));
    if (hitch->cause == CAUSE_COMPILE)
        hitch->compiles = (unsigned)subjects.sums.count;

    string_id subject = tally_finish(&subjects, hitch->cause == CAUSE_IO ? half_ns(hitch) / 50 : 0);
    bool is_vulkan = hitch->cause == CAUSE_COMPILE || hitch->cause == CAUSE_PRESENT ||
                     hitch->cause == CAUSE_SYNC;
    if (subject && (hitch->cause == CAUSE_COMPILE || hitch->cause == CAUSE_IO))
        hitch->culprit = lookup_text(lookup, subject);
    else if (hitch->cause == CAUSE_COMPILE && !hitch->stack)
        hitch->culprit = "a shader";
    else if (is_vulkan && hitch->call)
        hitch->culprit = hitch->call;
    else if (hitch->cause == CAUSE_PRESENT && !hitch->stack)
        hitch->culprit = "the display";
}

static void find_task(struct hitch *hitch, const struct lookup *lookup, const struct path *path)
{
    struct tally tasks = {0};

    blamed_foreach (step, hitch, path) {
        for (int64_t end_ns = step->end_ns, since_ns; end_ns > step->begin_ns; end_ns = since_ns) {
            const struct indexed_slice *task =
                slice_index_before(&lookup->tasks, hitch->executor.thread, end_ns, &since_ns);

            since_ns = MAX(since_ns, step->begin_ns);
            tally_add(&tasks, task ? lookup_slice(lookup, task->slice)->name : 0,
                      end_ns - since_ns);
        }
    }
    hitch->task = text_or_null(lookup, tally_finish(&tasks, half_ns(hitch) / 2));
}

/* On a busy machine a compile mostly waits for a CPU, and is still worth naming. */
static void find_jit(struct hitch *hitch, struct analysis *analysis, const struct path *path)
{
    struct jit_question question = {hitch->executor.thread, INT64_MAX, 0, hitch->row->end_ns};
    double cpu_share = hitch->shares[CAUSE_CPU];
    bool was_compiling =
        hitch->cause == CAUSE_CPU &&
        functions_stack_traits(&analysis->functions, hitch->stack) & TRAIT_JIT_COMPILER;

    if (!was_compiling && (hitch->cause != CAUSE_PREEMPTED || cpu_share < LEAST_CPU_SHARE))
        return;
    vec_foreach (step, &path->steps) {
        if (executor_equals(step->executor, hitch->executor)) {
            question.begin_ns = MIN(question.begin_ns, step->begin_ns);
            question.end_ns = MAX(question.end_ns, step->end_ns);
        }
    }
    if (question.begin_ns > question.end_ns)
        return;

    struct jit_blame blame = jit_blame_find(analysis->lookup, &analysis->functions, question);
    double cpu_ns = cpu_share * (hitch->ms - hitch->usual_ms) * NS_PER_MS;
    if (was_compiling || (double)blame.compiler_ns > cpu_ns / 2) {
        hitch->jit = blame.name;
        hitch->jit_inferred = blame.inferred;
    }
}

static void find_rival(struct hitch *hitch, const struct analysis *analysis,
                       const struct path *path)
{
    struct tally rivals = {0};
    state_list runs = {0};

    blamed_foreach (step, hitch, path) {
        const struct thread_state *next =
            schedule_state_at(&analysis->timeline->schedule, step->executor.thread, step->end_ns);

        cpu_runs_find(&analysis->graph->runs, step->begin_ns, step->end_ns, &runs);
        vec_foreach (run, &runs) {
            if (next && (*run)->cpu == next->cpu)
                tally_add(&rivals, (*run)->thread,
                          MIN((*run)->end_ns, step->end_ns) -
                              MAX((*run)->begin_ns, step->begin_ns));
        }
    }
    hitch->rival = tally_finish(&rivals, half_ns(hitch));
    vec_finish(&runs);
}

/* The first thread of the program to come after the longest step that is blamed. One of a pool only
 * waits for work, and the frame's own thread holds up all others. */
static void find_waiter(struct hitch *hitch, const struct analysis *analysis,
                        const struct path *path)
{
    thread_id later = 0;
    int64_t longest_ns = 0;

    if (hitch->executor.thread == hitch->row->frame->thread)
        return;
    vec_foreach (step, &path->steps) {
        thread_id thread = step->executor.thread;

        if (is_blamed(hitch, step) && step->end_ns - step->begin_ns > longest_ns) {
            longest_ns = step->end_ns - step->begin_ns;
            hitch->waiter = later;
        }
        if (thread && thread != hitch->executor.thread &&
            (!later || analysis->graph->pools.threads[thread].size == 1) &&
            lookup_process_of(analysis->lookup, thread) == hitch->series->process)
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

/* With frames in flight, a path begins before its frame does. */
static bool has_drop(const struct hitch *hitch, const struct lookup *lookup,
                     const struct path *path)
{
    int64_t begin_ns = path->steps.count ? vec_last(&path->steps)->begin_ns : INT64_MAX;

    return lookup_has_drop(lookup, hitch->series->process, MIN(begin_ns, hitch->row->begin_ns),
                           hitch->row->end_ns);
}

static const char *why_unknown(const struct hitch *hitch, const struct lookup *lookup)
{
    if (hitch->row->is_omitted)
        return "its events were not kept";
    if (lookup_has_loss(lookup, hitch->series->process, hitch->row->begin_ns, hitch->row->end_ns))
        return "events were lost";
    if (hitch->executor.queue)
        return "a batch began late, with nothing in the capture to hold it";
    if (lookup->timeline->schedule.states.count)
        return "it was outside Vulkan, and what the thread did then is not known";
    return "it was outside Vulkan, and the capture has no context switches";
}

bool hitch_context_add(struct hitch *hitch, struct analysis *analysis, const struct path *path,
                       size_t frame_count)
{
    const struct lookup *lookup = analysis->lookup;

    double culprit_ms = hitch->culprit_ms;

    hitch->culprit_ms *= (double)frame_count;
    find_subject(hitch, lookup, path);
    find_waiter(hitch, analysis, path);
    find_heap(hitch, lookup->timeline);
    if (hitch->executor.thread)
        find_task(hitch, lookup, path);
    if (hitch->cause == CAUSE_PREEMPTED)
        find_rival(hitch, analysis, path);
    if (hitch->executor.thread)
        find_jit(hitch, analysis, path);
    hitch->culprit_ms = culprit_ms;
    if (analysis->graph->pools.threads[hitch->executor.thread].size > 1)
        hitch->pool_size = analysis->graph->pools.threads[hitch->executor.thread].size;

    bool was_dropped = has_drop(hitch, lookup, path);
    if (was_dropped) {
        hitch->note = "events were lost";
        hitch->inferred |= hitch->cause != CAUSE_UNKNOWN;
    }
    if (hitch->cause == CAUSE_UNKNOWN && !hitch->note)
        hitch->note = why_unknown(hitch, lookup);
    return was_dropped;
}
