#include "import/perf/chain_tree.h"

#include "util/alloc.h"

/* With more spots and nodes it makes the stacks so far and starts anew. Equal stacks are one, where
 * each process has spots of its own. */
#define MAX_PENDING (1u << 20)

struct chain_node {
    uint32_t caller;
    uint32_t spot;         /* 0 for a root */
    uint32_t first_callee; /* most have no other, and it is not in the map */
    stack_id stack;        /* until the end, only a root has it */
};

struct chain_end {
    uint32_t caller, spot;
};

struct chain_caller {
    struct chain_entry entry;
    int64_t from_ns, until_ns; /* between which it and all its own callers keep their spots */
    uint32_t node, spot;
    jit_code_id code;        /* 0 in a recursion, of which only the outermost call counts */
    uint32_t samples_before; /* the trail's, when it came */
};

void chain_tree_init(struct chain_tree *tree, struct timeline *timeline, struct names *names,
                     struct perf_tasks *tasks, struct perf_jit *jit)
{
    *tree = (struct chain_tree){0};
    stack_builder_init(&tree->builder, timeline, names);
    chain_spots_init(&tree->spots, names, tasks, jit);
    vec_push(&tree->nodes, (struct chain_node){0});
}

static uint32_t find_root(struct chain_tree *tree, stack_id root)
{
    uint32_t id = map_get(&tree->roots, root, 0);

    if (root && !id) {
        id = (uint32_t)tree->nodes.count;
        vec_push(&tree->nodes, (struct chain_node){.stack = root});
        map_put(&tree->roots, root, 0, id);
    }
    return id;
}

static uint32_t find_callee(struct chain_tree *tree, uint32_t caller, uint32_t spot)
{
    uint32_t first = tree->nodes.items[caller].first_callee;
    uint32_t id = first && tree->nodes.items[first].spot != spot
                      ? map_get(&tree->callees, caller, spot)
                      : first;

    if (id)
        return id;
    id = (uint32_t)tree->nodes.count;
    vec_push(&tree->nodes, (struct chain_node){.caller = caller, .spot = spot});
    if (first)
        map_put(&tree->callees, caller, spot, id);
    else
        tree->nodes.items[caller].first_callee = id;
    return id;
}

static void shorten(struct chain_tree *tree, struct chain_trail *trail, size_t depth)
{
    for (; trail->callers.count > depth; trail->callers.count--) {
        const struct chain_caller *caller = vec_last(&trail->callers);
        if (!caller->code)
            continue;
        tree->spots.all.items[caller->spot].callees_samples +=
            trail->samples - caller->samples_before;
        trail->has_code.items[caller->code] = false;
    }
}

static size_t shared_depth(const struct chain_trail *trail, const struct call_chain *chain,
                           int64_t time_ns)
{
    const struct chain_caller *callers = trail->callers.items;
    size_t most = MIN(trail->callers.count, chain->count - 1), depth = 0;

    if (chain->number == trail->chain_number + 1)
        depth = MIN(chain->shared, most);
    else
        while (depth < most &&
               chain_entries_equal(callers[depth].entry, chain->entries[chain->count - 1 - depth]))
            depth++;

    while (depth &&
           (time_ns < callers[depth - 1].from_ns || time_ns >= callers[depth - 1].until_ns))
        depth--;
    return depth;
}

/* Leaves only the callers that the record's chain begins with. */
static void go_back(struct chain_tree *tree, struct chain_trail *trail,
                    const struct perf_record *record, stack_id root, const struct call_chain *chain)
{
    uint64_t changes = chain_spots_begin(&tree->spots, record);

    if (trail->changes == changes && trail->pid == record->pid && trail->root == root) {
        shorten(tree, trail, shared_depth(trail, chain, tree->spots.jit->time_ns));
        return;
    }
    shorten(tree, trail, 0);
    trail->changes = changes;
    trail->pid = record->pid;
    trail->root = root;
    trail->root_node = find_root(tree, root);
}

static uint32_t innermost_node(const struct chain_trail *trail)
{
    return trail->callers.count ? vec_last(&trail->callers)->node : trail->root_node;
}

static bool is_in_callers(const struct chain_trail *trail, jit_code_id code)
{
    return code < trail->has_code.count && trail->has_code.items[code];
}

static void add_caller(struct chain_tree *tree, struct chain_trail *trail, struct chain_entry entry,
                       uint32_t id)
{
    struct chain_spot *spot = &tree->spots.all.items[id];
    uint32_t caller = innermost_node(trail);
    jit_code_id code = is_in_callers(trail, spot->code) ? 0 : spot->code;

    if (!spot->last_node || spot->last_caller != caller) {
        spot->last_node = find_callee(tree, caller, id);
        spot->last_caller = caller;
    }

    int64_t from_ns = spot->from_ns, until_ns = spot->until_ns;
    if (trail->callers.count) {
        from_ns = MAX(from_ns, vec_last(&trail->callers)->from_ns);
        until_ns = MIN(until_ns, vec_last(&trail->callers)->until_ns);
    }
    vec_push(&trail->callers, (struct chain_caller){entry, from_ns, until_ns, spot->last_node, id,
                                                    code, trail->samples});
    while (trail->has_code.count <= code)
        vec_push(&trail->has_code, false);
    trail->has_code.items[code] = code;
}

/* Adds the chain's other callers. Returns the spot of its innermost entry, or 0 to begin again. */
static uint32_t go_on(struct chain_tree *tree, struct chain_trail *trail,
                      const struct call_chain *chain)
{
    size_t count = chain->count - trail->callers.count;

    vec_reserve(&tree->guesses, count);
    uint32_t *guesses = tree->guesses.items;
    for (size_t i = 0; i < count; i++)
        guesses[i] = chain_spots_guess(&tree->spots, chain->entries[i]);
    for (size_t i = count - 1;; i--) {
        uint32_t id = chain_spots_find(&tree->spots, chain->entries[i], guesses[i]);
        if (!id || !i)
            return id;
        add_caller(tree, trail, chain->entries[i], id);
    }
}

/* Returns its index. A spot that is reached as it was last time shares that chain's end. */
static uint32_t add_end(struct chain_tree *tree, uint32_t caller, uint32_t id)
{
    struct chain_spot *spot = &tree->spots.all.items[id];

    if (!spot->last_end || spot->last_end_caller != caller) {
        vec_push(&tree->ends, (struct chain_end){caller, id});
        spot->last_end = (uint32_t)tree->ends.count;
        spot->last_end_caller = caller;
    }
    return spot->last_end - 1;
}

/* Leaves the tree empty, and its spots finished. */
static void build_stacks(struct chain_tree *tree)
{
    struct chain_node *nodes = tree->nodes.items;

    for (size_t i = 0; i < CHAIN_TRAIL_COUNT; i++) {
        shorten(tree, &tree->trails[i], 0);
        vec_finish(&tree->trails[i].callers);
        vec_finish(&tree->trails[i].has_code);
        tree->trails[i] = (struct chain_trail){0};
    }
    map_finish(&tree->roots);
    map_finish(&tree->callees);

    uint32_t *frames = chain_spots_finish(&tree->spots, &tree->builder);
    vec_foreach (node, &tree->nodes) {
        if (node->spot)
            node->stack = stack_builder_push_frames(&tree->builder, nodes[node->caller].stack,
                                                    frames[node->spot]);
    }
    vec_reserve(&tree->stacks, tree->ends.count);
    vec_foreach (end, &tree->ends)
        vec_push(&tree->stacks, stack_builder_push_frames(&tree->builder, nodes[end->caller].stack,
                                                          frames[end->spot]));
    free(frames);
    nodes[0].first_callee = 0;
    tree->nodes.count = 1;
    tree->ends.count = 0;
}

uint32_t chain_tree_add(struct chain_tree *tree, const struct perf_record *record, stack_id root,
                        const struct call_chain *chain, bool is_time)
{
    struct chain_trail *trail = &tree->trails[chain_trail_index(record)];
    uint32_t id = 0;

    if (tree->spots.all.count + tree->nodes.count > MAX_PENDING) {
        build_stacks(tree);
        chain_spots_init(&tree->spots, tree->builder.names, tree->spots.tasks, tree->spots.jit);
    }
    while (!id) {
        go_back(tree, trail, record, root, chain);
        id = go_on(tree, trail, chain);
    }

    trail->chain_number = chain->number;

    struct chain_spot *spot = &tree->spots.all.items[id];
    if (spot->code && is_in_callers(trail, spot->code))
        spot->recurring_samples += is_time;
    else if (spot->code)
        spot->samples += is_time;
    trail->samples += is_time;
    stack_builder_allow(&tree->builder, chain->count);
    return (uint32_t)tree->stacks.count + add_end(tree, innermost_node(trail), id);
}

stack_id *chain_tree_finish(struct chain_tree *tree)
{
    build_stacks(tree);
    vec_finish(&tree->nodes);
    vec_finish(&tree->ends);
    vec_finish(&tree->guesses);
    stack_builder_finish(&tree->builder);
    return tree->stacks.items;
}
