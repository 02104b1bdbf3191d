#include "analysis/jit/summary.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/jit/listing.h"
#include "util/alloc.h"
#include "util/time.h"

#define MAX_STEPS 25

static int compare_times(const void *a, const void *b)
{
    const struct jit_entry *left = a, *right = b;

    /* A map's entries have no time, and come after what a dump had before it broke. */
    uint64_t left_ns = (uint64_t)left->code->loaded_ns - 1;
    uint64_t right_ns = (uint64_t)right->code->loaded_ns - 1;
    return left_ns != right_ns ? COMPARE(left_ns, right_ns) : COMPARE(left->id, right->id);
}

static int compare_samples(const void *a, const void *b)
{
    const struct jit_code *left = ((const struct jit_entry *)a)->code;
    const struct jit_code *right = ((const struct jit_entry *)b)->code;

    if (left->samples != right->samples)
        return COMPARE(right->samples, left->samples);
    if (left->total_samples != right->total_samples)
        return COMPARE(right->total_samples, left->total_samples);
    return compare_times(a, b);
}

static int compare_sizes(const void *a, const void *b)
{
    const struct jit_entry *left = a, *right = b;

    return left->code->size != right->code->size ? COMPARE(right->code->size, left->code->size)
                                                 : compare_times(a, b);
}

static int compare_compiles(const void *a, const void *b)
{
    const struct jit_entry *left = a, *right = b;

    if (left->compile_count != right->compile_count)
        return COMPARE(right->compile_count, left->compile_count);
    if (left->code->facts.function != right->code->facts.function)
        return COMPARE(left->code->facts.function, right->code->facts.function);
    return compare_times(a, b);
}

void jit_summary_sort(struct jit_summary *summary, enum jit_order order)
{
    static int (*const comparisons[])(const void *, const void *) = {
        [JIT_BY_SAMPLES] = compare_samples,
        [JIT_BY_TIME] = compare_times,
        [JIT_BY_SIZE] = compare_sizes,
        [JIT_BY_COMPILES] = compare_compiles,
    };

    vec_sort(&summary->entries, comparisons[order]);
}

static void count_compiles(struct jit_summary *summary)
{
    struct map counts = {0};

    vec_foreach (entry, &summary->entries) {
        const struct jit_name_facts *facts = &entry->code->facts;
        if (facts->is_support || facts->is_fragment)
            continue;
        entry->compile = map_get(&counts, facts->function, 0) + 1;
        map_put(&counts, facts->function, 0, entry->compile);
    }
    vec_foreach (entry, &summary->entries) {
        if (entry->compile)
            entry->compile_count = map_get(&counts, entry->code->facts.function, 0);
    }
    map_finish(&counts);
}

/* 1, 2 or 5 times a power of ten. */
static int64_t choose_step_ns(int64_t span_ns)
{
    static const int64_t factors[] = {1, 2, 5};

    for (int64_t unit_ns = 10 * NS_PER_MS;; unit_ns *= 10) {
        for (size_t i = 0; i < ARRAY_SIZE(factors); i++) {
            if (span_ns / (unit_ns * factors[i]) < MAX_STEPS)
                return unit_ns * factors[i];
        }
    }
}

typedef VEC(struct sample_range) range_list;

static void make_steps(struct jit_summary *summary, const range_list *threads)
{
    int64_t first_ns = INT64_MAX, last_ns = 0;

    vec_foreach (samples, threads) {
        first_ns = MIN(first_ns, samples->items[0].time_ns);
        last_ns = MAX(last_ns, samples->items[samples->count - 1].time_ns);
    }
    /* A process that was attached to may have run for hours before its first sample. */
    if (threads->count) {
        summary->start_ns = first_ns;
    } else {
        vec_foreach (entry, &summary->entries)
            last_ns = MAX(last_ns, entry->code->loaded_ns);
        summary->start_ns = summary->entries.items[0].code->loaded_ns;
    }
    summary->step_ns = choose_step_ns(last_ns - summary->start_ns);
    for (int64_t at_ns = summary->start_ns; last_ns && at_ns <= last_ns; at_ns += summary->step_ns)
        vec_push(&summary->steps, (struct jit_usage){0});
}

static void add_usage(struct jit_summary *summary, int64_t time_ns, struct jit_usage added)
{
    uint64_t step = (uint64_t)((time_ns - summary->start_ns) / summary->step_ns);
    bool is_inside = time_ns >= summary->start_ns && step < summary->steps.count;
    struct jit_usage *sums[] = {&summary->total, is_inside ? &summary->steps.items[step] : NULL};

    for (size_t i = 0; i < ARRAY_SIZE(sums) && sums[i]; i++) {
        sums[i]->samples += added.samples;
        sums[i]->compiled += added.compiled;
        sums[i]->support += added.support;
        sums[i]->loads += added.loads;
    }
}

static void add_sample(struct jit_summary *summary, const struct timeline *timeline,
                       const struct sample *sample)
{
    const struct profile *profile = &timeline->profile;
    binary_id binary = profile_frame(profile, sample->stack)->binary;
    const char *path = strtab_get(&timeline->strings, profile->binaries.items[binary].path);
    struct jit_usage usage = {
        .samples = 1,
        .compiled = !strcmp(path, JIT_BINARY_COMPILED),
        .support = !strcmp(path, JIT_BINARY_SUPPORT),
    };

    add_usage(summary, sample->time_ns, usage);
}

static void measure(struct jit_summary *summary, const struct timeline *timeline)
{
    range_list threads = {0};

    for (thread_id id = 1; id < timeline->threads.count; id++) {
        const struct process *process =
            &timeline->processes.items[timeline->threads.items[id].process];
        if (process->pid != summary->pid)
            continue;
        summary->name = strtab_get(&timeline->strings, process->name);
        struct sample_range samples = profile_samples(&timeline->profile, id, 0, INT64_MAX);
        if (samples.count)
            vec_push(&threads, samples);
    }
    make_steps(summary, &threads);
    vec_foreach (samples, &threads) {
        for (size_t i = 0; i < samples->count; i++)
            add_sample(summary, timeline, &samples->items[i]);
    }
    vec_foreach (entry, &summary->entries)
        add_usage(summary, entry->code->loaded_ns,
                  (struct jit_usage){.loads = !entry->code->facts.is_support});
    vec_finish(&threads);
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct jit_summary *)a)->pid, ((const struct jit_summary *)b)->pid);
}

jit_summary_list jit_summarise(const struct timeline *timeline)
{
    jit_summary_list summaries = {0};
    struct map numbers = {0};

    for (jit_code_id id = 1; id <= timeline->jit.codes.count; id++) {
        const struct jit_code *code = jit_code(&timeline->jit, id);
        if (!jit_code_is_listed(code))
            continue;
        uint32_t number = map_get(&numbers, (uint32_t)code->pid, 0);
        if (!number || !summaries.items) {
            vec_push(&summaries, (struct jit_summary){.pid = code->pid, .name = ""});
            number = (uint32_t)summaries.count;
            map_put(&numbers, (uint32_t)code->pid, 0, number);
        }
        vec_push(&summaries.items[number - 1].entries, (struct jit_entry){.code = code, .id = id});
    }
    map_finish(&numbers);

    vec_sort(&summaries, compare_pids);
    vec_foreach (summary, &summaries) {
        jit_summary_sort(summary, JIT_BY_TIME);
        count_compiles(summary);
        measure(summary, timeline);
    }
    return summaries;
}

static bool matches(const struct jit *jit, const struct jit_code *code, const char *pattern)
{
    const char *name = strtab_get(&jit->strings, code->name);

    return strstr(name, pattern) || !fnmatch(pattern, name, 0);
}

bool jit_summaries_list(jit_summary_list *summaries, struct jit *jit, const char *pattern,
                        size_t most)
{
    size_t count = 0;

    vec_foreach (summary, summaries) {
        vec_foreach (entry, &summary->entries) {
            if (count == most || !matches(jit, entry->code, pattern))
                continue;
            entry->listing = xcalloc(1, sizeof(*entry->listing));
            jit_listing_init(entry->listing, jit, entry->id);
            count++;
        }
    }
    return count;
}
