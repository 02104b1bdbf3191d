#include "analysis/gains/tasks.h"

#include <math.h>

#include "analysis/critical_path/costs.h"
#include "link/index/sleep_kind.h"
#include "util/time.h"

/* How many samples more or fewer a task may get by chance. */
#define SAMPLING_ERROR 1.5
/* Where samples stand for less of the time, the rest was in the kernel. */
#define WELL_SAMPLED_SHARE 0.8

/* Where a task must end, since a need or a frame does. */
struct cut {
    int64_t time_ns;
    uint32_t lane;
    uint32_t role; /* equal where the same goes on, in each frame */
};

/* What a task's steps are made of. */
struct contents {
    double ns, sampled_ns, culprit_ns[MAX_REMOVALS];
    double error_ns; /* of each of those */
    uint64_t role;
};

struct builder {
    struct task_graph *graph;
    struct stretch *stretch;
    struct removals *removals;
    VEC(struct cut) cuts;
    VEC(struct contents) contents; /* by task */
    struct map needed_pools;
    struct path path;
    state_list runs;
};

static int compare_cuts(const void *a, const void *b)
{
    const struct cut *left = a, *right = b;

    if (left->lane != right->lane)
        return COMPARE(left->lane, right->lane);
    return left->time_ns != right->time_ns ? COMPARE(left->time_ns, right->time_ns)
                                           : COMPARE(left->role, right->role);
}

static void find_cuts(struct builder *builder, const need_list *needs)
{
    const struct stretch *stretch = builder->stretch;

    vec_foreach (need, needs) {
        uint32_t from = stretch_pool_of(stretch, need->from.executor);
        uint32_t to = stretch_pool_of(stretch, need->to.executor);

        vec_push(&builder->cuts,
                 (struct cut){need->from.time_ns, lane_of(need->from.executor), to});
        vec_push(&builder->cuts, (struct cut){need->to.time_ns, lane_of(need->to.executor), ~from});
        map_put(&builder->needed_pools, from, 0, 1);
    }
    for (const struct frame_row *row = stretch->rows; row < stretch->rows + stretch->row_count;
         row++) {
        struct executor presenter = {.thread = row->frame->thread};

        vec_push(&builder->cuts, (struct cut){row->end_ns, lane_of(presenter), 0});
        map_put(&builder->needed_pools, stretch_pool_of(stretch, presenter), 0, 1);
    }
    vec_sort(&builder->cuts, compare_cuts);
}

static enum task_kind kind_of(const struct builder *builder, const struct lane_step *found)
{
    enum step_kind kind = found->step.kind;

    if (found->gives_way)
        return TASK_WAIT;
    if (kind == STEP_RUNNING || kind == STEP_PREEMPTED || kind == STEP_WAKING ||
        (kind == STEP_BATCH && builder->stretch->analysis->graph->software_gpu.threads.count))
        return TASK_WORK;
    return found->step.cause == CAUSE_PRESENT ? TASK_DISPLAY : TASK_DELAY;
}

static void add_by_mask(double sums[MAX_REMOVALS], double ns, unsigned mask)
{
    for (unsigned i = 0; mask >> i; i++)
        sums[i] += mask >> i & 1 ? ns : 0;
}

static void add_cost(void *context, const struct cost *cost)
{
    struct builder *builder = context;
    struct contents *contents = vec_last(&builder->contents);

    contents->ns += cost->ns;
    add_by_mask(contents->culprit_ns, cost->ns, removals_match(builder->removals, cost));
}

/* Adds the culprits' part of `runs` within the step, up to `most_ns`. */
static void add_crowding(struct builder *builder, struct step part, double most_ns)
{
    const struct profile *profile = &builder->stretch->analysis->timeline->profile;
    struct task *task = vec_last(&builder->graph->tasks);
    double culprit_ns[MAX_REMOVALS] = {0};

    vec_foreach (run, &builder->runs) {
        struct sample_range samples =
            profile_samples(profile, (*run)->thread, (*run)->begin_ns, (*run)->end_ns);
        double ns =
            (double)(MIN((*run)->end_ns, part.end_ns) - MAX((*run)->begin_ns, part.begin_ns));
        size_t middle;

        if (!samples.count)
            continue;
        SEARCH_FIRST(middle, samples.count - 1,
                     samples.items[middle].time_ns >= part.begin_ns / 2 + part.end_ns / 2);
        add_by_mask(culprit_ns, ns,
                    removals_match(builder->removals,
                                   &(struct cost){.executor.thread = (*run)->thread,
                                                  .stack = samples.items[middle].stack}));
    }
    for (unsigned i = 0; i < MAX_REMOVALS; i++)
        task->crowded_ms[i] += (float)(fmax(fmin(culprit_ns[i], most_ns), 0) / NS_PER_MS);
}

/* Time without a CPU shrinks with the work that it was waiting to do, so it is not counted. A rare
 * wait is made of whatever held it up. */
static void add_contents(struct builder *builder, const struct lane_step *found, struct step part)
{
    struct analysis *analysis = builder->stretch->analysis;
    const struct wait_graph *graph = analysis->graph;
    double ns = (double)(part.end_ns - part.begin_ns);

    if (found->gives_way ||
        !map_get(&builder->needed_pools, stretch_pool_of(builder->stretch, part.executor), 0))
        return;
    if (part.kind == STEP_PREEMPTED || part.kind == STEP_WAKING) {
        const struct thread_state *next =
            part.state ? schedule_next(&analysis->timeline->schedule, part.state) : NULL;
        if (next && next->kind == THREAD_RUNNING) {
            cpu_runs_find_on(&graph->runs, next->cpu, part.begin_ns, part.end_ns, &builder->runs);
            add_crowding(builder, part, ns);
        }
        return;
    }
    if (part.kind == STEP_BATCH && graph->software_gpu.threads.count) {
        struct software_gpu_time time = {0};

        software_gpu_add_time(&graph->software_gpu, builder->stretch->process, part.begin_ns,
                              part.end_ns, 1, &time);
        cpu_runs_find(&graph->runs, part.begin_ns, part.end_ns, &builder->runs);
        add_crowding(builder, part, ns - time.running_ns);
    }
    if (!lane_of(found->awaited) || part.executor.queue) {
        costs_visit_step(analysis, &part, add_cost, builder);
        return;
    }
    path_since(&builder->path, analysis, part.begin_ns,
               (struct point){.time_ns = part.end_ns, .thread = part.executor.thread});
    vec_foreach (step, &builder->path.steps)
        costs_visit_step(analysis, step, add_cost, builder);
}

static void add_tasks(struct builder *builder)
{
    struct task_graph *graph = builder->graph;
    const struct cut *cut = builder->cuts.items, *end = cut + builder->cuts.count;

    vec_foreach (found, &builder->stretch->steps) {
        uint32_t lane = lane_of(found->step.executor);

        for (struct step part = found->step; part.begin_ns < found->step.end_ns;
             part.begin_ns = part.end_ns) {
            struct task *last = graph->tasks.count ? vec_last(&graph->tasks) : NULL;
            bool continues =
                last && lane_of(last->executor) == lane && last->kind == kind_of(builder, found);
            uint32_t role = 0;

            for (; cut < end &&
                   (cut->lane < lane || (cut->lane == lane && cut->time_ns <= part.begin_ns));
                 cut++) {
                continues &= cut->lane != lane;
                role = cut->role;
            }
            bool has_next = cut < end && cut->lane == lane;
            part.end_ns = has_next ? MIN(cut->time_ns, found->step.end_ns) : found->step.end_ns;
            if (!continues) {
                vec_push(&graph->tasks, (struct task){.begin_ns = part.begin_ns,
                                                      .executor = part.executor,
                                                      .kind = (uint8_t)kind_of(builder, found)});
                vec_push(&builder->contents,
                         (struct contents){.role = role * 31 + (has_next ? cut->role : 0)});
            }
            vec_last(&graph->tasks)->end_ns = part.end_ns;
            add_contents(builder, found, part);
        }
    }
}

static bool is_sampled(const struct task *task)
{
    return task->kind == TASK_WORK && task->executor.thread;
}

static double share_of(const struct contents *contents, unsigned removal)
{
    double ns = contents->sampled_ns >= WELL_SAMPLED_SHARE * contents->ns ? contents->sampled_ns
                                                                          : contents->ns;

    return ns > 0 ? fmin(fmax(contents->culprit_ns[removal] / ns, 0), 1) : 0;
}

/* A few samples say little about one short task, and the longest of many such guesses would always
 * be too long. So a task gets the share that is usual for its role, unless its samples say
 * otherwise. */
static void find_shares(struct builder *builder)
{
    const struct stretch *stretch = builder->stretch;
    const struct profile *profile = &stretch->analysis->timeline->profile;
    struct task *tasks = builder->graph->tasks.items;
    VEC(struct contents) usual = {0};
    struct map ids = {0};

    vec_push(&usual, (struct contents){0});
    for (size_t i = 0; i < builder->contents.count; i++) {
        struct contents *own = &builder->contents.items[i];
        uint32_t pool = stretch_pool_of(stretch, tasks[i].executor);
        if (!is_sampled(&tasks[i]))
            continue;

        struct sample_range samples =
            profile_samples(profile, tasks[i].executor.thread, tasks[i].begin_ns, tasks[i].end_ns);
        for (size_t k = 0; k < samples.count; k++)
            own->sampled_ns += samples.items[k].weight_ns;
        own->error_ns = samples.count ? SAMPLING_ERROR * samples.items->weight_ns : HUGE_VAL;

        /* A slow frame is like no other. */
        size_t frame = stretch_frame_at(stretch, tasks[i].end_ns);
        own->role |= stretch->rows[frame].slow ? (uint64_t)(frame + 1) << 32 : 0;
        if (!map_get(&ids, own->role, pool)) {
            map_put(&ids, own->role, pool, (uint32_t)usual.count);
            vec_push(&usual, (struct contents){0});
        }
        struct contents *sum = &usual.items[map_get(&ids, own->role, pool)];
        sum->ns += own->ns;
        sum->sampled_ns += own->sampled_ns;
        for (unsigned k = 0; k < MAX_REMOVALS; k++)
            sum->culprit_ns[k] += own->culprit_ns[k];
    }
    for (size_t i = 0; i < builder->contents.count; i++) {
        const struct contents *own = &builder->contents.items[i];
        const struct contents *sum =
            &usual.items[map_get(&ids, own->role, stretch_pool_of(stretch, tasks[i].executor))];

        for (unsigned k = 0; k < MAX_REMOVALS && own->ns > 0; k++) {
            bool is_usual = fabs(own->culprit_ns[k] - share_of(sum, k) * own->ns) < own->error_ns;
            tasks[i].shares[k] = (float)share_of(is_usual ? sum : own, k);
        }
    }
    vec_finish(&usual);
    map_finish(&ids);
}

/* The first task of the executor to begin at or after that time, or of the next executor. */
static uint32_t task_after(const struct task_graph *graph, struct moment moment)
{
    uint32_t lane = lane_of(moment.executor);
    size_t index;

    vec_partition(index, &graph->tasks, task,
                  lane_of(task->executor) != lane ? lane_of(task->executor) < lane
                                                  : task->begin_ns < moment.time_ns);
    return (uint32_t)index;
}

static bool is_task_of(const struct task_graph *graph, uint32_t index, struct executor executor)
{
    return index < graph->tasks.count &&
           executor_equals(graph->tasks.items[index].executor, executor);
}

static uint64_t source_of_link(const void *item)
{
    return ((const struct task_link *)item)->from;
}

bool task_graph_init(struct task_graph *graph, struct stretch *stretch, struct removals *removals)
{
    struct builder builder = {.graph = graph, .stretch = stretch, .removals = removals};
    need_list needs = {0};
    bool ok = true;

    *graph = (struct task_graph){0};
    needs_find(&needs, stretch);
    find_cuts(&builder, &needs);
    add_tasks(&builder);
    find_shares(&builder);

    vec_foreach (need, &needs) {
        struct task_link link = {task_after(graph, need->from) - 1, task_after(graph, need->to),
                                 need->is_assumed};
        if (is_task_of(graph, link.from, need->from.executor) &&
            is_task_of(graph, link.to, need->to.executor))
            vec_push(&graph->links, link);
    }
    vec_sort_by(&graph->links, source_of_link);
    for (size_t i = 0; i < stretch->row_count; i++) {
        struct moment end = {{.thread = stretch->rows[i].frame->thread}, stretch->rows[i].end_ns};

        vec_push(&graph->frame_ends, task_after(graph, end) - 1);
        ok &= is_task_of(graph, *vec_last(&graph->frame_ends), end.executor);
    }

    vec_finish(&needs);
    vec_finish(&builder.cuts);
    vec_finish(&builder.contents);
    map_finish(&builder.needed_pools);
    path_finish(&builder.path);
    vec_finish(&builder.runs);
    return ok;
}

void task_graph_finish(struct task_graph *graph)
{
    vec_finish(&graph->tasks);
    vec_finish(&graph->links);
    vec_finish(&graph->frame_ends);
}
