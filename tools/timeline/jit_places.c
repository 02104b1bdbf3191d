#include "timeline/jit_places.h"

#include "util/alloc.h"

/* The newest places are searched one by one, so that adding between searches stays cheap. */
#define MAX_UNINDEXED 64
#define SEVERAL_NAMES UINT32_MAX

/* Node 1 is the root, node n has the children 2n and 2n + 1, and the leaves are the spans that
 * start at each of the bounds. A place is a member of the few nodes that make up its range, so
 * those that cover an address are on the way from its leaf to the root. */
struct jit_node {
    size_t first; /* in `members`, where they are in order of time */
    size_t above; /* the next on the way to the root that has members, or 0 */
    uint32_t count;
    uint32_t name; /* that all its members have */
};

struct search {
    int64_t time_ns;
    const struct jit_place *latest;
    int64_t next_ns;
    uint32_t name;
};

void jit_places_finish(struct jit_places *places)
{
    vec_finish(&places->all);
    vec_finish(&places->bounds);
    free(places->nodes);
    free(places->members);
    *places = (struct jit_places){0};
}

uint32_t jit_places_add(struct jit_places *places, struct jit_place place)
{
    vec_push(&places->all, place);
    return (uint32_t)places->all.count - 1;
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
    const struct jit_place *left = *(const struct jit_place *const *)a;
    const struct jit_place *right = *(const struct jit_place *const *)b;

    return left->from_ns != right->from_ns ? COMPARE(left->from_ns, right->from_ns)
                                           : COMPARE(left, right);
}

static void list_bounds(struct jit_places *places)
{
    __auto_type bounds = &places->bounds;
    size_t kept = 0;

    bounds->count = 0;
    vec_push(bounds, 0);
    vec_foreach (place, &places->all) {
        vec_push(bounds, place->start);
        vec_push(bounds, place->end);
    }
    vec_sort_by(bounds, address_of);
    vec_foreach (bound, bounds) {
        if (!kept || *bound != bounds->items[kept - 1])
            bounds->items[kept++] = *bound;
    }
    bounds->count = kept;
}

/* The first bound is 0. The search has no branch, since half would be mispredicted. */
static size_t leaf_of(const struct jit_places *places, uint64_t address)
{
    size_t first = 0;

    for (size_t count = places->bounds.count; count > 1; count -= count / 2)
        first += places->bounds.items[first + count / 2] <= address ? count / 2 : 0;
    return places->bounds.count + first;
}

/* Only counts, until there are `members`. */
static void join_node(struct jit_places *places, size_t number, const struct jit_place *place)
{
    struct jit_node *node = &places->nodes[number];

    if (places->members)
        places->members[node->first + node->count] = (uint32_t)(place - places->all.items);
    node->name = common_name(node->name, place->name);
    node->count++;
}

static void join_nodes(struct jit_places *places, const struct jit_place *place)
{
    size_t low = leaf_of(places, place->start), high = leaf_of(places, place->end);

    for (; low < high; low /= 2, high /= 2) {
        if (low % 2)
            join_node(places, low++, place);
        if (high % 2)
            join_node(places, --high, place);
    }
}

static void build_tree(struct jit_places *places)
{
    VEC(const struct jit_place *) by_time = {0};
    size_t total = 0;

    list_bounds(places);
    free(places->nodes);
    free(places->members);
    places->nodes = xcalloc(2 * places->bounds.count, sizeof(*places->nodes));
    places->members = NULL;

    vec_foreach (place, &places->all) {
        join_nodes(places, place);
        vec_push(&by_time, place);
    }
    for (size_t i = 0; i < 2 * places->bounds.count; i++) {
        places->nodes[i].first = total;
        total += places->nodes[i].count;
        places->nodes[i].count = 0;
    }
    places->members = xcalloc(total + 1, sizeof(*places->members));
    vec_sort(&by_time, compare_times);
    vec_foreach (place, &by_time)
        join_nodes(places, *place);
    vec_finish(&by_time);
    for (size_t i = 2; i < 2 * places->bounds.count; i++)
        places->nodes[i].above = places->nodes[i / 2].count ? i / 2 : places->nodes[i / 2].above;
    places->indexed_count = places->all.count;
}

static void consider(struct search *search, const struct jit_place *place)
{
    if (place->from_ns > search->time_ns)
        search->next_ns = MIN(search->next_ns, place->from_ns);
    else if (!search->latest || compare_times(&place, &search->latest) > 0)
        search->latest = place;
}

static void search_node(const struct jit_places *places, const struct jit_node *node,
                        struct search *search)
{
    const uint32_t *members = places->members + node->first;
    size_t later;

    SEARCH_FIRST(later, node->count, places->all.items[members[later]].from_ns > search->time_ns);
    if (later)
        consider(search, &places->all.items[members[later - 1]]);
    if (later < node->count)
        consider(search, &places->all.items[members[later]]);
    search->name = common_name(search->name, node->name);
}

struct jit_found jit_places_find(struct jit_places *places, uint64_t address, int64_t time_ns)
{
    struct search search = {.time_ns = time_ns, .next_ns = INT64_MAX};

    if (places->all.count - places->indexed_count > MAX_UNINDEXED)
        build_tree(places);
    for (size_t number = places->nodes ? leaf_of(places, address) : 0; number;
         number = places->nodes[number].above) {
        if (places->nodes[number].count)
            search_node(places, &places->nodes[number], &search);
    }
    for (size_t i = places->indexed_count; i < places->all.count; i++) {
        const struct jit_place *place = &places->all.items[i];
        if (address >= place->start && address < place->end) {
            consider(&search, place);
            search.name = common_name(search.name, place->name);
        }
    }

    const struct jit_place *place = search.latest;
    if (!place || place->until_ns <= time_ns)
        return (struct jit_found){.from_ns = place ? MAX(place->from_ns, place->until_ns) : 0,
                                  .until_ns = search.next_ns};
    return (struct jit_found){
        .code = place->code,
        .offset = (uint32_t)(address - place->start),
        .is_uncertain = place->is_untimed && search.name == SEVERAL_NAMES,
        .from_ns = place->from_ns,
        .until_ns = MIN(place->until_ns, search.next_ns),
    };
}
