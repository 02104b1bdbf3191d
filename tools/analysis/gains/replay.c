#include "analysis/gains/replay.h"

#include <math.h>

#include "util/time.h"

struct due_task {
    double ns;
    uint32_t task;
};

/* A binary heap, with the earliest first. */
typedef VEC(struct due_task) due_heap;

static void heap_push(due_heap *heap, struct due_task due)
{
    size_t at = heap->count;

    vec_push(heap, due);
    for (; at && heap->items[(at - 1) / 2].ns > due.ns; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = due;
}

static uint32_t heap_pop(due_heap *heap)
{
    struct due_task *items = heap->items, first = items[0], last = items[--heap->count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1].ns < items[child].ns;
        if (items[child].ns >= last.ns)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first.task;
}

/* How fast each gets on, of so many that want a CPU. */
static double speed_of(const struct replay *replay, size_t ready)
{
    return ready > replay->cpus ? replay->cpus / (double)ready : 1;
}

struct boundary {
    int64_t time_ns;
    uint32_t task;
    bool is_end;
};

static uint64_t time_of_boundary(const void *item)
{
    return (uint64_t)((const struct boundary *)item)->time_ns;
}

static void measure_work(struct replay *replay)
{
    const struct task *tasks = replay->graph->tasks.items;
    VEC(struct boundary) boundaries = {0};
    double cpu_ns = 0;
    size_t ready = 0;

    for (uint32_t i = 0; i < replay->graph->tasks.count; i++) {
        if (tasks[i].kind == TASK_WORK) {
            vec_push(&boundaries, (struct boundary){tasks[i].begin_ns, i, false});
            vec_push(&boundaries, (struct boundary){tasks[i].end_ns, i, true});
        }
    }
    vec_sort_by(&boundaries, time_of_boundary);
    vec_foreach (at, &boundaries) {
        if (ready)
            cpu_ns += speed_of(replay, ready) * (double)(at->time_ns - at[-1].time_ns);
        replay->lengths_ns[at->task] += at->is_end ? cpu_ns : -cpu_ns;
        ready = at->is_end ? ready - 1 : ready + 1;
    }
    vec_finish(&boundaries);
}

void replay_init(struct replay *replay, const struct task_graph *graph, unsigned cpus,
                 bool skips_display)
{
    size_t count = graph->tasks.count;

    *replay = (struct replay){graph, MAX(cpus, 1), xcalloc(count, sizeof(*replay->lengths_ns)),
                              xcalloc(count + 1, sizeof(*replay->first_links)),
                              xcalloc(count, sizeof(*replay->tasks))};
    vec_foreach (link, &graph->links)
        replay->first_links[link->from + 1]++;
    for (size_t i = 0; i < count; i++) {
        const struct task *task = &graph->tasks.items[i];

        replay->first_links[i + 1] += replay->first_links[i];
        if (task->kind == TASK_DELAY || (task->kind == TASK_DISPLAY && !skips_display))
            replay->lengths_ns[i] = (double)(task->end_ns - task->begin_ns);
    }
    measure_work(replay);
}

void replay_finish(struct replay *replay)
{
    free(replay->lengths_ns);
    free(replay->first_links);
    free(replay->tasks);
}

struct run {
    struct replay *replay;
    unsigned removal;
    double now_ns;
    double cpu_ns; /* that a task would have had, had it been ready all along */
    due_heap delays, work;
};

static void begin(struct run *run, uint32_t index)
{
    const struct task *task = &run->replay->graph->tasks.items[index];
    double ns = run->replay->lengths_ns[index];
    double uncrowded_ns = (double)(task->end_ns - task->begin_ns) -
                          (double)task->crowded_ms[run->removal] * NS_PER_MS;

    ns = fmin(ns, uncrowded_ns) * (double)(1 - task->shares[run->removal]);
    run->replay->tasks[index].begin_ns = run->now_ns;
    if (task->kind == TASK_WORK)
        heap_push(&run->work, (struct due_task){run->cpu_ns + ns, index});
    else
        heap_push(&run->delays, (struct due_task){run->now_ns + ns, index});
}

static void release(struct run *run, struct task_link link)
{
    struct played_task *played = &run->replay->tasks[link.to];

    if (--played->needs)
        return;
    played->held_by = link.from + 1;
    played->is_assumed = link.is_assumed;
    begin(run, link.to);
}

static bool has_next(const struct task_graph *graph, size_t index)
{
    return index + 1 < graph->tasks.count &&
           executor_equals(graph->tasks.items[index].executor,
                           graph->tasks.items[index + 1].executor);
}

static void end_next_task(struct run *run)
{
    struct replay *replay = run->replay;
    double speed = speed_of(replay, run->work.count);
    double to_work_ns = run->work.count ? (run->work.items->ns - run->cpu_ns) / speed : HUGE_VAL;
    double to_delay_ns = run->delays.count ? run->delays.items->ns - run->now_ns : HUGE_VAL;
    double ns = fmax(fmin(to_work_ns, to_delay_ns), 0);
    uint32_t index = heap_pop(to_work_ns < to_delay_ns ? &run->work : &run->delays);

    run->now_ns += ns;
    run->cpu_ns += ns * speed;
    replay->tasks[index].end_ns = run->now_ns;
    if (has_next(replay->graph, index))
        release(run, (struct task_link){index, index + 1, false});
    for (uint32_t i = replay->first_links[index]; i < replay->first_links[index + 1]; i++)
        release(run, replay->graph->links.items[i]);
}

bool replay_run(struct replay *replay, unsigned removal)
{
    const struct task_graph *graph = replay->graph;
    struct run run = {.replay = replay, .removal = removal};
    const struct played_task *last = &replay->tasks[*vec_last(&graph->frame_ends)];

    for (size_t i = 0; i < graph->tasks.count; i++)
        replay->tasks[i] =
            (struct played_task){.end_ns = (double)NAN, .needs = i && has_next(graph, i - 1)};
    vec_foreach (link, &graph->links)
        replay->tasks[link->to].needs++;
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        if (!replay->tasks[i].needs)
            begin(&run, i);
    }
    while (run.work.count || run.delays.count)
        end_next_task(&run);
    vec_finish(&run.work);
    vec_finish(&run.delays);
    return !isnan(last->end_ns);
}

double replay_frame_ms(const struct replay *replay, size_t row)
{
    const uint32_t *ends = replay->graph->frame_ends.items;

    return (replay->tasks[ends[row]].end_ns - replay->tasks[ends[row - 1]].end_ns) / NS_PER_MS;
}
