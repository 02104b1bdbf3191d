#include "import/units/repeats.h"

#include "util/alloc.h"

/* In symbols. */
#define LONGEST_PATTERN 1024
#define LEAST_REPEATS 8
/* What may come between two occurrences, besides the length of one, before it is other work. */
#define MOST_EXTRA_SYMBOLS 16

#define LONGEST_GROUP 64
/* Two lengths are unlike if one is this many times the other, and they differ by enough to matter.
 */
#define UNLIKE_RATIO 2
#define UNLIKE_NS 200000
/* Up to this share of the units may be unlike an earlier one, as hitches are. */
#define STEADY_SHARE 0.15

/* An event, or several in a row that are the same. */
struct symbol {
    size_t last;
    uint32_t queue;
    int64_t ns; /* inside the calls */
};

struct sequence {
    const struct work_event *events;
    VEC(struct symbol) symbols;
    size_t wait_count;
};

struct pattern {
    size_t first, length;
    size_t end; /* of its longest unbroken run */
};

static struct sequence sequence_of(const struct work_event *events, size_t count, bool merges)
{
    struct sequence sequence = {.events = events};

    for (size_t i = 0; i < count; i++) {
        /* How often a program polls is chance. */
        bool continues = i && events[i].queue == events[i - 1].queue && !events[i].follows_hole &&
                         (merges || !events[i].queue);
        if (!continues) {
            vec_push(&sequence.symbols, (struct symbol){.queue = events[i].queue});
            sequence.wait_count += !events[i].queue;
        }
        vec_last(&sequence.symbols)->last = i;
        vec_last(&sequence.symbols)->ns += events[i].end_ns - events[i].begin_ns;
    }
    return sequence;
}

static int64_t run_ns(const struct sequence *sequence, struct pattern pattern)
{
    const struct symbol *symbols = sequence->symbols.items;

    return pattern.length ? sequence->events[symbols[pattern.end - 1].last].end_ns -
                                sequence->events[symbols[pattern.first].last].end_ns
                          : 0;
}

/* Where the program keeps waiting, a row of submits is only a part of a unit. */
static bool is_whole(const struct sequence *sequence, struct pattern pattern)
{
    size_t wait_count = 0;

    for (size_t i = 0; i < pattern.length; i++)
        wait_count += !sequence->symbols.items[pattern.first + i].queue;
    return wait_count < pattern.length && (wait_count || sequence->wait_count < LEAST_UNITS);
}

/* The shortest pattern of the run that lasts longest. Any run that is long enough holds one of the
 * places that are probed. */
static struct pattern find_pattern(const struct sequence *sequence)
{
    const struct symbol *symbols = sequence->symbols.items;
    size_t count = sequence->symbols.count;
    struct pattern best = {0};

    for (size_t length = 1; length <= MIN(LONGEST_PATTERN, count / LEAST_REPEATS); length++) {
        for (size_t at = 0; at + length < count; at += (LEAST_REPEATS - 1) * length) {
            size_t first = at;
            while (first && symbols[first - 1].queue == symbols[first - 1 + length].queue)
                first--;
            while (at + length < count && symbols[at].queue == symbols[at + length].queue)
                at++;

            struct pattern run = {first, length, at + length};
            if (run.end - first >= LEAST_REPEATS * length &&
                run_ns(sequence, run) > run_ns(sequence, best) && is_whole(sequence, run))
                best = run;
        }
        /* Then no other run can be as long. */
        if (2 * run_ns(sequence, best) > run_ns(sequence, (struct pattern){0, 1, count}) &&
            2 * (best.end - best.first) > count)
            break;
    }
    return best;
}

/* Turns the pattern so that it ends with the call that takes longest, as the wait for a result
 * does. */
static size_t find_start(const struct sequence *sequence, struct pattern pattern)
{
    size_t start = pattern.first;
    int64_t most_ns = -1;

    for (size_t phase = 0; phase < pattern.length; phase++) {
        int64_t sum_ns = 0;
        if (sequence->symbols.items[pattern.first + phase].queue)
            continue;
        for (size_t i = pattern.first + phase; i < pattern.end; i += pattern.length)
            sum_ns += sequence->symbols.items[i].ns;
        if (sum_ns > most_ns) {
            most_ns = sum_ns;
            start = pattern.first + phase + 1;
        }
    }
    return start;
}

static bool holds_hole(const struct work_event *events, struct work_unit unit)
{
    while (unit.last > unit.after && !events[unit.last].follows_hole)
        unit.last--;
    return unit.last > unit.after;
}

/* A unit lasts from the end of one occurrence to the end of the next. */
static unit_list find_occurrences(const struct sequence *sequence, struct pattern pattern)
{
    const struct symbol *symbols = sequence->symbols.items;
    const struct symbol *wanted = &symbols[find_start(sequence, pattern)];
    size_t previous_end = 0;
    unit_list units = {0};

    for (size_t at = 0; at + pattern.length <= sequence->symbols.count; at++) {
        size_t same = 0;
        while (same < pattern.length && symbols[at + same].queue == wanted[same].queue)
            same++;
        if (same < pattern.length)
            continue;

        if (previous_end && at - previous_end <= pattern.length + MOST_EXTRA_SYMBOLS) {
            struct work_unit unit = {symbols[previous_end - 1].last, symbols[at + same - 1].last,
                                     units.count};
            if (!holds_hole(sequence->events, unit))
                vec_push(&units, unit);
        }
        previous_end = at + same;
        at += same - 1;
    }
    return units;
}

static int64_t unit_ns(const struct work_event *events, struct work_unit unit)
{
    return events[unit.last].end_ns - events[unit.after].end_ns;
}

int64_t repeats_covered_ns(const struct work_event *events, const unit_list *units)
{
    int64_t sum_ns = 0;

    vec_foreach (unit, units)
        sum_ns += unit_ns(events, *unit);
    return sum_ns;
}

static double unlike_share(const struct work_event *events, const unit_list *units, size_t lag)
{
    size_t count = 0;

    for (size_t i = lag; i < units->count; i++) {
        int64_t a_ns = unit_ns(events, units->items[i]);
        int64_t b_ns = unit_ns(events, units->items[i - lag]);
        count += MAX(a_ns, b_ns) / UNLIKE_RATIO > MIN(a_ns, b_ns) && llabs(a_ns - b_ns) > UNLIKE_NS;
    }
    return (double)count / (double)(units->count - lag);
}

/* An upload, a filter and a download may each be a submit and a wait. Their lengths then show that
 * it takes three to make a unit. */
static size_t find_group_size(const struct work_event *events, const unit_list *units)
{
    double alone = unlike_share(events, units, 1);

    if (alone <= 2 * STEADY_SHARE)
        return 1;
    for (size_t size = 2; size <= MIN(LONGEST_GROUP, units->count / LEAST_UNITS); size++) {
        if (unlike_share(events, units, size) < MIN(alone / 3, STEADY_SHARE))
            return size;
    }
    return 1;
}

static void group_units(unit_list *units, size_t size)
{
    size_t count = 0, held = 0;

    for (size_t i = 0; i < units->count; i++) {
        held = held && units->items[i].after == units->items[i - 1].last ? held + 1 : 1;
        if (held == size) {
            units->items[count] =
                (struct work_unit){units->items[i + 1 - size].after, units->items[i].last, count};
            count++;
            held = 0;
        }
    }
    units->count = count;
}

/* A warm-up may take most of the time, or make most of the calls, but not both. */
static bool is_most_of_the_work(const struct work_event *events, size_t count,
                                const unit_list *units)
{
    size_t covered_count = 0;

    vec_foreach (unit, units)
        covered_count += unit->last - unit->after;
    return 2 * covered_count > count ||
           repeats_covered_ns(events, units) > (events[count - 1].end_ns - events->end_ns) / 2;
}

static unit_list find_units(const struct work_event *events, size_t count, bool merges)
{
    struct sequence sequence = sequence_of(events, count, merges);
    struct pattern pattern = find_pattern(&sequence);
    unit_list units = pattern.length ? find_occurrences(&sequence, pattern) : (unit_list){0};

    if (units.count >= LEAST_UNITS)
        group_units(&units, find_group_size(events, &units));
    if (units.count < LEAST_UNITS || !is_most_of_the_work(events, count, &units))
        vec_finish(&units);
    vec_finish(&sequence.symbols);
    return units;
}

/* Where the number of submits in a row varies, only the rows repeat. */
unit_list repeats_find(const struct work_event *events, size_t count)
{
    unit_list exact = find_units(events, count, false), merged = find_units(events, count, true);

    if (exact.count &&
        repeats_covered_ns(events, &exact) >= repeats_covered_ns(events, &merged) / 2) {
        vec_finish(&merged);
        return exact;
    }
    vec_finish(&exact);
    return merged;
}
