#include "import/chain_tree.h"

/* With more it starts anew, which bounds its memory. */
#define MAX_NODES (1u << 20)

struct chain_node {
    struct chain_entry entry;
    int64_t from_ns, until_ns; /* between which the same JIT code, or none, is there */
    uint32_t caller;
    uint32_t last_callee; /* most likely the next one's too */
    stack_id stack;
    uint32_t samples, callees_samples;
    jit_code_id code;
    uint32_t offset;
    bool recurs; /* its code is in a caller too */
};

void chain_tree_init(struct chain_tree *tree, struct timeline *timeline, struct names *names,
                     struct perf_tasks *tasks, struct perf_jit *jit)
{
    *tree = (struct chain_tree){.tasks = tasks, .jit = jit};
    stack_builder_init(&tree->builder, timeline, names);
    vec_push(&tree->nodes, (struct chain_node){0});
}

/* Hands the nodes' samples to their JIT code. Of a recursion, only the outermost call counts. */
static void clear(struct chain_tree *tree)
{
    struct jit *jit = &tree->builder.timeline->jit;

    for (; tree->nodes.count > 1; tree->nodes.count--) {
        const struct chain_node *node = vec_last(&tree->nodes);
        struct jit_found found = {.code = node->code, .offset = node->offset};

        tree->nodes.items[node->caller].callees_samples += node->samples + node->callees_samples;
        if (node->code && node->samples)
            jit_count_samples(jit, &found, node->samples, true, node->recurs);
        if (node->code && node->callees_samples && !node->recurs)
            jit_count_samples(jit, &found, node->callees_samples, false, false);
    }
    map_finish(&tree->roots);
    map_finish(&tree->callees);
}

void chain_tree_finish(struct chain_tree *tree)
{
    clear(tree);
    vec_finish(&tree->nodes);
    stack_builder_finish(&tree->builder);
}

static uint32_t find_root(struct chain_tree *tree, int32_t pid, stack_id root)
{
    uint64_t changes = tree->tasks->changes + tree->builder.timeline->jit.changes;

    if (changes != tree->changes || tree->nodes.count > MAX_NODES)
        clear(tree);
    tree->changes = changes;

    uint32_t id = map_get(&tree->roots, (uint32_t)pid, root);
    if (!id) {
        id = (uint32_t)tree->nodes.count;
        vec_push(&tree->nodes, (struct chain_node){.stack = root});
        map_put(&tree->roots, (uint32_t)pid, root, id);
    }
    return id;
}

/* Returns 0 if it comes upon a perf map, which may name the callers too. */
static uint32_t add_callee(struct chain_tree *tree, uint32_t caller, struct chain_entry entry)
{
    struct code_place place =
        perf_chain_place(tree->tasks, perf_tasks_space(tree->tasks, tree->jit->pid), entry);
    stack_id below = tree->nodes.items[caller].stack;
    struct jit_found found;

    if (perf_jit_seek_map(tree->jit, &place))
        return 0;

    stack_frame_id frame = perf_jit_frame(tree->jit, &place, &found);
    struct chain_node node = {
        .entry = entry,
        .from_ns = found.from_ns,
        .until_ns = found.until_ns,
        .caller = caller,
        .stack = frame ? profile_push(&tree->builder.timeline->profile, below, frame)
                       : stack_builder_push(&tree->builder, below, place),
        .code = found.code,
        .offset = found.offset,
    };
    for (uint32_t at = caller; at && node.code && !node.recurs; at = tree->nodes.items[at].caller)
        node.recurs = tree->nodes.items[at].code == node.code;

    map_put(&tree->callees, entry.address, caller, (uint32_t)tree->nodes.count);
    vec_push(&tree->nodes, node);
    return (uint32_t)tree->nodes.count - 1;
}

/* Node 0 is of no time, and so never matches. */
static bool matches(const struct chain_node *node, struct chain_entry entry, int64_t time_ns)
{
    return node->entry.address == entry.address && node->entry.context == entry.context &&
           node->from_ns <= time_ns && time_ns < node->until_ns;
}

static uint32_t find_callee(struct chain_tree *tree, uint32_t caller, struct chain_entry entry)
{
    uint32_t id = tree->nodes.items[caller].last_callee;

    if (matches(&tree->nodes.items[id], entry, tree->jit->time_ns))
        return id;
    id = map_get(&tree->callees, entry.address, caller);
    if (!matches(&tree->nodes.items[id], entry, tree->jit->time_ns))
        id = add_callee(tree, caller, entry);
    tree->nodes.items[caller].last_callee = id;
    return id;
}

stack_id chain_tree_add(struct chain_tree *tree, const struct perf_record *record, stack_id root,
                        const chain_list *entries, bool is_time)
{
    uint32_t id = 0;

    stack_builder_allow(&tree->builder, entries->count);
    while (!id) {
        perf_jit_begin_stack(tree->jit, record);
        id = find_root(tree, record->pid, root);
        for (size_t i = entries->count; id && i-- > 0;)
            id = find_callee(tree, id, entries->items[i]);
    }
    tree->nodes.items[id].samples += is_time;
    return tree->nodes.items[id].stack;
}
