#include "analysis/critical_path/costs.h"

#include "util/alloc.h"

static uint64_t key_of(const struct cost *cost)
{
    return (uint64_t)cost->stack << 32 | cost->executor.thread;
}

static uint32_t subkey_of(const struct cost *cost)
{
    return cost->executor.queue * CAUSE_COUNT + cost->cause;
}

const struct cost *costs_find(const struct costs *costs, struct cost key)
{
    uint32_t id = map_get(&costs->ids, key_of(&key), subkey_of(&key));

    return id ? &costs->items.items[id - 1] : NULL;
}

void costs_add(struct costs *costs, struct cost cost, double factor)
{
    uint32_t id = map_get(&costs->ids, key_of(&cost), subkey_of(&cost));

    if (!id) {
        vec_push(&costs->items, (struct cost){0, 0, 0, cost.executor, cost.stack, cost.cause});
        id = (uint32_t)costs->items.count;
        map_put(&costs->ids, key_of(&cost), subkey_of(&cost), id);
    }
    costs->items.items[id - 1].ns += cost.ns * factor;
    costs->items.items[id - 1].inferred_ns += cost.inferred_ns * factor;
    costs->items.items[id - 1].doubtful_ns += cost.doubtful_ns * factor;
}

struct adder {
    cost_visitor *visit;
    void *context;
    struct analysis *analysis;
    struct profile *profile;
    const struct step *step;
};

static void add(const struct adder *adder, enum cause cause, stack_id stack, int64_t ns)
{
    const struct step *step = adder->step;
    struct cost cost = {
        .ns = (double)ns,
        .inferred_ns = step->inferred ? (double)ns : 0,
        .doubtful_ns = (double)ns * (double)(1 - step->probability),
        .executor = step->executor,
        .stack = stack,
        .cause = cause,
    };

    adder->visit(adder->context, &cost);
}

static stack_id push_slice(const struct adder *adder, stack_id caller, slice_id slice)
{
    string_id name = lookup_slice(adder->analysis->lookup, slice)->name;

    return slice ? profile_push_made_up(adder->profile, caller, FRAME_NAMED, name) : caller;
}

/* The layer's frames say nothing to the user, so the call's name replaces them. */
static stack_id show_call(const struct adder *adder, stack_id stack)
{
    struct analysis *analysis = adder->analysis;
    const struct slice *call = lookup_slice(analysis->lookup, adder->step->slice);

    if (!stack) {
        stack = push_slice(adder, 0, adder->step->slice);
        return adder->step->cause == CAUSE_COMPILE && adder->step->about
                   ? profile_push_made_up(adder->profile, stack, FRAME_COMPILE, adder->step->about)
                   : stack;
    }
    if (!adder->step->slice || call->category != CATEGORY_VULKAN)
        return stack;

    stack_id shown = map_get(&analysis->call_stacks, stack, call->name);
    if (shown)
        return shown;

    stack_path path = {0};
    bool is_named = false;
    profile_path(adder->profile, stack, &path);
    vec_foreach (at, &path) {
        if (!(functions_traits(&analysis->functions, *at) & TRAIT_LAYER)) {
            shown = profile_push(adder->profile, shown, adder->profile->stacks.items[*at].frame);
        } else if (!is_named) {
            shown = push_slice(adder, shown, adder->step->slice);
            is_named = true;
        }
    }
    vec_finish(&path);
    map_put(&analysis->call_stacks, stack, call->name, shown);
    return shown;
}

/* Where context switches are missing, a sample still shows that the thread ran. */
static enum cause cause_of_sample(const struct adder *adder, stack_id stack)
{
    struct functions *functions = &adder->analysis->functions;
    enum cause cause = adder->step->cause == CAUSE_UNKNOWN ? CAUSE_CPU : adder->step->cause;

    if (cause != CAUSE_CPU)
        return cause;
    if (functions_compile_shader(functions, stack))
        return CAUSE_COMPILE;
    return profile_frame(adder->profile, stack)->in_kernel &&
                   functions_stack_traits(functions, stack) & TRAIT_FILE_IO
               ? CAUSE_IO
               : CAUSE_CPU;
}

static void add_running(const struct adder *adder)
{
    const struct step *step = adder->step;
    struct sample_range samples = profile_samples(
        &adder->analysis->timeline->profile, step->executor.thread, step->begin_ns, step->end_ns);
    int64_t rest_ns = step->end_ns - step->begin_ns;

    for (const struct sample *sample = samples.items; samples.count--; sample++) {
        add(adder, cause_of_sample(adder, sample->stack), show_call(adder, sample->stack),
            sample->weight_ns);
        rest_ns -= sample->weight_ns;
    }
    add(adder, step->cause, show_call(adder, 0), rest_ns);
}

/* A pool with more threads than CPUs is held up by its own work. So the time for which another of
 * its threads had the CPU goes to what that one did. */
static void add_preempted(const struct adder *adder)
{
    const struct step *step = adder->step;
    const struct wait_graph *graph = adder->analysis->graph;
    const struct thread_state *next = schedule_state_at(&adder->analysis->timeline->schedule,
                                                        step->executor.thread, step->end_ns);
    int64_t rest_ns = step->end_ns - step->begin_ns;
    state_list runs = {0};

    if (next && graph->pools.threads[step->executor.thread].size > 1)
        cpu_runs_find_on(&graph->runs, next->cpu, step->begin_ns, step->end_ns, &runs);
    vec_foreach (run, &runs) {
        struct step own = *step;
        struct adder inner = *adder;
        if (pool_of(&graph->pools, (*run)->thread) != pool_of(&graph->pools, step->executor.thread))
            continue;

        own.begin_ns = MAX((*run)->begin_ns, step->begin_ns);
        own.end_ns = MIN((*run)->end_ns, step->end_ns);
        own.executor.thread = (*run)->thread;
        own.slice = 0;
        own.cause = CAUSE_CPU;
        inner.step = &own;
        add_running(&inner);
        rest_ns -= own.end_ns - own.begin_ns;
    }
    add(adder, step->cause, show_call(adder, step->state ? step->state->stack : 0), rest_ns);
    vec_finish(&runs);
}

static stack_id push_labels(const struct adder *adder, stack_id batch,
                            const struct indexed_slice *label)
{
    const struct indexed_slice *labels[64];
    size_t count = 0;

    for (; label && count < ARRAY_SIZE(labels); label = slice_index_enclosing(label))
        labels[count++] = label;
    /* The game's own word for the work says more than a pass's size, so none is shown inside it. */
    for (bool is_labelled = false; count--;) {
        slice_id slice = labels[count]->slice;
        bool is_label =
            lookup_slice(adder->analysis->lookup, slice)->category == CATEGORY_GPU_LABEL;

        if (is_label || !is_labelled)
            batch = push_slice(adder, batch, slice);
        is_labelled |= is_label;
    }
    return batch;
}

static void add_batch(const struct adder *adder)
{
    const struct lookup *lookup = adder->analysis->lookup;
    const struct step *step = adder->step;
    track_id labels = lookup_queue(lookup, step->executor.queue)->labels;
    stack_id batch = push_slice(adder, 0, step->slice);
    double compile_share = software_gpu_compile_share(
        &adder->analysis->graph->software_gpu, &adder->analysis->functions,
        lookup_queue(lookup, step->executor.queue)->process, step->begin_ns, step->end_ns);

    for (int64_t end_ns = step->end_ns, since_ns; end_ns > step->begin_ns; end_ns = since_ns) {
        const struct indexed_slice *label =
            slice_index_before(&lookup->gpu, labels, end_ns, &since_ns);

        since_ns = MAX(since_ns, step->begin_ns);
        int64_t compile_ns = (int64_t)(compile_share * (double)(end_ns - since_ns));
        add(adder, CAUSE_GPU, push_labels(adder, batch, label), end_ns - since_ns - compile_ns);
        if (compile_ns)
            add(adder, CAUSE_COMPILE, 0, compile_ns);
    }
}

void costs_visit_step(struct analysis *analysis, const struct step *step, cost_visitor *visit,
                      void *context)
{
    struct adder adder = {visit, context, analysis, &analysis->report->stacks, step};

    if (step->kind == STEP_BATCH)
        add_batch(&adder);
    else if (step->kind == STEP_STOPPED)
        add(&adder, step->cause, profile_push_made_up(adder.profile, 0, FRAME_NAMED, step->about),
            step->end_ns - step->begin_ns);
    else if (step->kind == STEP_RUNNING || (step->kind == STEP_UNSEEN && step->executor.thread))
        add_running(&adder);
    else if (step->cause == CAUSE_PREEMPTED)
        add_preempted(&adder);
    else
        add(&adder, step->cause, show_call(&adder, step->state ? step->state->stack : 0),
            step->end_ns - step->begin_ns);
}

struct weighted_sum {
    struct costs *costs;
    double factor;
};

static void add_to_sum(void *context, const struct cost *cost)
{
    const struct weighted_sum *sum = context;

    costs_add(sum->costs, *cost, sum->factor);
}

void costs_add_step(struct costs *costs, struct analysis *analysis, const struct step *step,
                    double factor)
{
    costs_visit_step(analysis, step, add_to_sum, &(struct weighted_sum){costs, factor});
}

void costs_add_path(struct costs *costs, struct analysis *analysis, const struct path *path,
                    double factor)
{
    path_foreach (step, sign, path)
        costs_add_step(costs, analysis, step, sign * factor);
}

/* Adds `whole` in pieces, each of which lies in one slice of `key` or between two. */
static void add_pieces(struct costs *costs, struct analysis *analysis, struct step whole,
                       const slice_index *index, uint32_t key, double factor)
{
    for (struct step step = whole; step.end_ns > whole.begin_ns; step.end_ns = step.begin_ns) {
        const struct indexed_slice *found =
            slice_index_before(index, key, step.end_ns, &step.begin_ns);

        step.begin_ns = MAX(step.begin_ns, whole.begin_ns);
        step.slice = found ? found->slice : 0;

        enum slice_role role = lookup_slice(analysis->lookup, step.slice)->role;
        if (step.kind == STEP_BATCH ? step.slice : role != ROLE_COMPILE && role != ROLE_SWAPCHAIN)
            costs_add_step(costs, analysis, &step, factor);
    }
}

void costs_add_work(struct costs *costs, struct analysis *analysis, struct executor executor,
                    int64_t begin_ns, int64_t end_ns, double factor)
{
    const struct lookup *lookup = analysis->lookup;
    struct step step = {
        begin_ns,          end_ns, .executor = executor, .probability = 1, .kind = STEP_BATCH,
        .cause = CAUSE_GPU};

    if (executor.queue) {
        add_pieces(costs, analysis, step, &lookup->gpu,
                   lookup_queue(lookup, executor.queue)->batches, factor);
        return;
    }

    struct thread_state_range states =
        schedule_states(&lookup->timeline->schedule, executor.thread, begin_ns, end_ns);
    step.kind = STEP_RUNNING;
    step.cause = CAUSE_CPU;
    for (size_t i = 0; i < states.count; i++) {
        step.begin_ns = MAX(states.items[i].begin_ns, begin_ns);
        step.end_ns = MIN(states.items[i].end_ns, end_ns);
        if (states.items[i].kind == THREAD_RUNNING)
            add_pieces(costs, analysis, step, &lookup->calls, executor.thread, factor);
    }
}

static int compare_costs(const void *a, const void *b)
{
    const struct cost *left = a, *right = b;

    if (left->ns != right->ns)
        return COMPARE(right->ns, left->ns);
    return left->cause != right->cause ? COMPARE(left->cause, right->cause)
                                       : COMPARE(left->executor.thread, right->executor.thread);
}

void costs_sum_executors(struct costs *sums, const struct costs *costs)
{
    costs_finish(sums);
    vec_foreach (cost, &costs->items)
        costs_add(sums,
                  (struct cost){cost->ns, cost->inferred_ns, cost->doubtful_ns, cost->executor, 0,
                                cost->cause},
                  1);
    vec_sort(&sums->items, compare_costs);
    for (uint32_t i = 0; i < sums->items.count; i++) {
        const struct cost *sum = &sums->items.items[i];
        map_put(&sums->ids, key_of(sum), subkey_of(sum), i + 1);
    }
}
