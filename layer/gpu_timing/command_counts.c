#include "gpu_timing/command_counts.h"

#include <stdbool.h>
#include <string.h>

static void add_work(struct sb_count *sum, struct sb_count work)
{
    sum->commands += work.commands;
    sum->size += work.size;
}

static void add_to_rest(struct command_counts *counts, const struct command_count *count)
{
    counts->rest.kind = count->kind;
    add_work(&counts->rest.work, count->work);
}

/* Orders counts by their share of the commands plus their share of the size. */
static double weight(const struct command_counts *counts, const struct command_count *count)
{
    return (double)count->work.commands * ((double)counts->total.size + 1) +
           (double)count->work.size * (double)counts->total.commands;
}

static struct command_count *find_smallest(struct command_counts *counts)
{
    struct command_count *smallest = counts->largest;
    double least = weight(counts, smallest);

    for (uint32_t i = 1; i < MAX_COUNTS; i++) {
        double other = weight(counts, &counts->largest[i]);
        if (other < least) {
            least = other;
            smallest = &counts->largest[i];
        }
    }
    return smallest;
}

static bool is_same(const struct command_count *a, const struct command_count *b)
{
    return a->pipeline == b->pipeline &&
           (a->pipeline || !memcmp(&a->label, &b->label, sizeof(a->label)));
}

void command_counts_add(struct command_counts *counts, const struct command_count *added)
{
    add_work(&counts->total, added->work);
    for (uint32_t i = 0; i < counts->count; i++) {
        if (is_same(&counts->largest[i], added)) {
            add_work(&counts->largest[i].work, added->work);
            return;
        }
    }
    if (counts->count < MAX_COUNTS) {
        counts->largest[counts->count++] = *added;
        return;
    }

    /* The newcomer always gets a place, since more of its commands may follow. */
    struct command_count *smallest = find_smallest(counts);
    add_to_rest(counts, smallest);
    *smallest = *added;
}
