#include "timeline/jit_ranges.h"

#include "util/alloc.h"

/* The newest ranges are searched one by one, so that adding between searches stays cheap. */
#define MAX_UNINDEXED 64
#define SEVERAL_NAMES UINT32_MAX

/* Node 1 is the root, node n has the children 2n and 2n + 1, and the leaves are the spans that
 * start at each of the bounds. A range is a member of the few nodes that make up its range, so
 * those that cover an address are on the way from its leaf to the root. */
struct jit_node {
    size_t first; /* in `members`, where they are in order of time */
    uint32_t count;
    uint32_t name; /* that all its members have */
};

struct search {
    int64_t time_ns;
    const struct jit_range *latest;
    int64_t next_ns;
    uint32_t name;
};

void jit_ranges_finish(struct jit_ranges *ranges)
{
    vec_finish(&ranges->all);
    vec_finish(&ranges->bounds);
    free(ranges->nodes);
    free(ranges->members);
    *ranges = (struct jit_ranges){0};
}

uint32_t jit_ranges_add(struct jit_ranges *ranges, struct jit_range range)
{
    vec_push(&ranges->all, range);
    return (uint32_t)ranges->all.count - 1;
}

static uint32_t common_name(uint32_t a, uint32_t b)
{
    return !a || a == b ? b : SEVERAL_NAMES;
}

static uint64_t address_of(const void *bound)
{
    return *(const uint64_t *)bound;
}

/* Of two at the same time, the one that was added later came later. */
static int compare_times(const void *a, const void *b)
{
    const struct jit_range *left = *(const struct jit_range *const *)a;
    const struct jit_range *right = *(const struct jit_range *const *)b;

    return left->from_ns != right->from_ns ? COMPARE(left->from_ns, right->from_ns)
                                           : COMPARE(left, right);
}

static void list_bounds(struct jit_ranges *ranges)
{
    __auto_type bounds = &ranges->bounds;
    size_t kept = 0;

    bounds->count = 0;
    vec_push(bounds, 0);
    vec_foreach (range, &ranges->all) {
        vec_push(bounds, range->start);
        vec_push(bounds, range->end);
    }
    vec_sort_by(bounds, address_of);
    vec_foreach (bound, bounds) {
        if (!kept || *bound != bounds->items[kept - 1])
            bounds->items[kept++] = *bound;
    }
    bounds->count = kept;
}

/* The first bound is 0. */
static size_t leaf_of(const struct jit_ranges *ranges, uint64_t address)
{
    size_t later;

    vec_partition(later, &ranges->bounds, bound, *bound <= address);
    return ranges->bounds.count + later - 1;
}

/* Only counts, until there are `members`. */
static void join_node(struct jit_ranges *ranges, size_t number, const struct jit_range *range)
{
    struct jit_node *node = &ranges->nodes[number];

    if (ranges->members)
        ranges->members[node->first + node->count] = (uint32_t)(range - ranges->all.items);
    node->name = common_name(node->name, range->name);
    node->count++;
}

static void join_nodes(struct jit_ranges *ranges, const struct jit_range *range)
{
    size_t low = leaf_of(ranges, range->start), high = leaf_of(ranges, range->end);

    for (; low < high; low /= 2, high /= 2) {
        if (low % 2)
            join_node(ranges, low++, range);
        if (high % 2)
            join_node(ranges, --high, range);
    }
}

static void build_tree(struct jit_ranges *ranges)
{
    VEC(const struct jit_range *) by_time = {0};
    size_t total = 0;

    list_bounds(ranges);
    free(ranges->nodes);
    free(ranges->members);
    ranges->nodes = xcalloc(2 * ranges->bounds.count, sizeof(*ranges->nodes));
    ranges->members = NULL;

    vec_foreach (range, &ranges->all) {
        join_nodes(ranges, range);
        vec_push(&by_time, range);
    }
    for (size_t i = 0; i < 2 * ranges->bounds.count; i++) {
        ranges->nodes[i].first = total;
        total += ranges->nodes[i].count;
        ranges->nodes[i].count = 0;
    }
    ranges->members = xcalloc(total + 1, sizeof(*ranges->members));
    vec_sort(&by_time, compare_times);
    vec_foreach (range, &by_time)
        join_nodes(ranges, *range);
    vec_finish(&by_time);
    ranges->indexed_count = ranges->all.count;
}

static void consider(struct search *search, const struct jit_range *range)
{
    if (range->from_ns > search->time_ns)
        search->next_ns = MIN(search->next_ns, range->from_ns);
    else if (!search->latest || compare_times(&range, &search->latest) > 0)
        search->latest = range;
}

static void search_node(const struct jit_ranges *ranges, const struct jit_node *node,
                        struct search *search)
{
    const uint32_t *members = ranges->members + node->first;
    size_t later;

    SEARCH_FIRST(later, node->count, ranges->all.items[members[later]].from_ns > search->time_ns);
    if (later)
        consider(search, &ranges->all.items[members[later - 1]]);
    if (later < node->count)
        consider(search, &ranges->all.items[members[later]]);
    search->name = common_name(search->name, node->name);
}

struct jit_found jit_ranges_find(struct jit_ranges *ranges, uint64_t address, int64_t time_ns)
{
    struct search search = {.time_ns = time_ns, .next_ns = INT64_MAX};

    if (ranges->all.count - ranges->indexed_count > MAX_UNINDEXED)
        build_tree(ranges);
    for (size_t number = ranges->nodes ? leaf_of(ranges, address) : 0; number; number /= 2) {
        if (ranges->nodes[number].count)
            search_node(ranges, &ranges->nodes[number], &search);
    }
    for (size_t i = ranges->indexed_count; i < ranges->all.count; i++) {
        const struct jit_range *range = &ranges->all.items[i];
        if (address >= range->start && address < range->end) {
            consider(&search, range);
            search.name = common_name(search.name, range->name);
        }
    }

    const struct jit_range *range = search.latest;
    if (!range || range->until_ns <= time_ns)
        return (struct jit_found){.from_ns = range ? MAX(range->from_ns, range->until_ns) : 0,
                                  .until_ns = search.next_ns};
    return (struct jit_found){
        .code = range->code,
        .offset = (uint32_t)(address - range->start),
        .is_uncertain = range->is_untimed && search.name == SEVERAL_NAMES,
        .from_ns = range->from_ns,
        .until_ns = MIN(range->until_ns, search.next_ns),
    };
}
