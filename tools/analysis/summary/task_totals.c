#include "analysis/summary/task_totals.h"

#include "util/alloc.h"
#include "util/time.h"

struct summer {
    const struct timeline *timeline;
    task_list *tasks;
    struct map task_numbers;   /* by name and domain */
    struct map thread_numbers; /* by task and thread */
    struct map outermost;      /* by task and track: the latest slice that is in none of its name */
};

static uint32_t task_number(struct summer *summer, slice_id id)
{
    const struct arg *arg = timeline_find_arg(summer->timeline, id, "domain");
    string_id domain = arg && arg->type == ARG_STRING ? (string_id)arg->value : 0;
    string_id name = summer->timeline->slices.items[id].name;

    if (!map_get(&summer->task_numbers, name, domain)) {
        vec_push(summer->tasks, (struct task_total){name, .domain = domain});
        map_put(&summer->task_numbers, name, domain, (uint32_t)summer->tasks->count);
    }
    return map_get(&summer->task_numbers, name, domain);
}

static struct task_time *thread_time(struct summer *summer, uint32_t number, thread_id thread)
{
    struct task_total *task = &summer->tasks->items[number - 1];

    if (!map_get(&summer->thread_numbers, number, thread)) {
        vec_push(&task->threads, (struct task_thread){.thread = thread});
        map_put(&summer->thread_numbers, number, thread, (uint32_t)task->threads.count);
    }
    return &task->threads.items[map_get(&summer->thread_numbers, number, thread) - 1].time;
}

static void add_time(struct task_time *sum, struct task_time time)
{
    sum->count += time.count;
    sum->total_ms += time.total_ms;
    sum->self_ms += time.self_ms;
    sum->sum_ms += time.sum_ms;
    sum->longest_ms = MAX(sum->longest_ms, time.longest_ms);
}

/* Slices come by track and then by time, each after those that it is in. */
static void add_slice(struct summer *summer, const struct indexed_slice *slice)
{
    const struct timeline *timeline = summer->timeline;
    bool nests = timeline->tracks.items[slice->key].kind != TRACK_FLAT;
    const struct indexed_slice *parent = nests ? slice_index_enclosing(slice) : NULL;
    thread_id thread = timeline_track_thread(timeline, slice->key);
    uint32_t number = task_number(summer, slice->slice);
    slice_id outer = map_get(&summer->outermost, number, slice->key);
    bool recurs = parent && timeline->slices.items[outer].end_ns >= slice->end_ns;
    double ms = (double)(slice->end_ns - slice->begin_ns) / NS_PER_MS;

    add_time(thread_time(summer, number, thread),
             (struct task_time){1, recurs ? 0 : ms, ms, ms, ms});
    summer->tasks->items[number - 1].unfinished_count +=
        (timeline->slices.items[slice->slice].flags & SLICE_UNFINISHED) != 0;
    if (!recurs)
        map_put(&summer->outermost, number, slice->key, slice->slice);
    if (parent)
        thread_time(summer, task_number(summer, parent->slice), thread)->self_ms -= ms;
}

static int compare_threads(const void *a, const void *b)
{
    const struct task_thread *left = a, *right = b;

    return left->time.total_ms != right->time.total_ms
               ? COMPARE(right->time.total_ms, left->time.total_ms)
               : COMPARE(left->thread, right->thread);
}

static int compare_tasks(const void *a, const void *b)
{
    const struct task_total *left = a, *right = b;

    if (left->time.total_ms != right->time.total_ms)
        return COMPARE(right->time.total_ms, left->time.total_ms);
    return left->name != right->name ? COMPARE(left->name, right->name)
                                     : COMPARE(left->domain, right->domain);
}

void task_totals_find(task_list *tasks, const struct analysis *analysis, process_id process)
{
    const struct timeline *timeline = analysis->timeline;
    struct summer summer = {.timeline = timeline, .tasks = tasks};
    slice_index by_track = {0};

    /* Markers take no time, and are no tasks. */
    vec_foreach (task, &analysis->lookup->tasks) {
        track_id track = timeline->slices.items[task->slice].track;
        if (task->end_ns > task->begin_ns && timeline->tracks.items[track].process == process &&
            scope_overlaps(analysis->scope, task->begin_ns, task->end_ns))
            slice_index_add(&by_track, timeline, track, task->slice);
    }
    slice_index_sort(&by_track);
    vec_foreach (slice, &by_track)
        add_slice(&summer, slice);
    vec_foreach (task, tasks) {
        vec_foreach (thread, &task->threads) {
            thread->time.self_ms = MAX(thread->time.self_ms, 0);
            add_time(&task->time, thread->time);
        }
        vec_sort(&task->threads, compare_threads);
    }
    vec_sort(tasks, compare_tasks);

    vec_finish(&by_track);
    map_finish(&summer.task_numbers);
    map_finish(&summer.thread_numbers);
    map_finish(&summer.outermost);
}
