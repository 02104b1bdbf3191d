#include "timeline/profile.h"

#include <string.h>

#include "util/alloc.h"

#define LAYER_LIBRARY "libVkLayer_qprof"
#define DEFAULT_WEIGHT_NS 1000000

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    vec_push(&profile->binaries, (struct binary){0});
    vec_push(&profile->frames, (struct stack_frame){0});
    vec_push(&profile->stacks, (struct stack){0});
}

void profile_copy_stacks(struct profile *copy, const struct profile *profile)
{
    *copy = (struct profile){
        .binary_ids = map_copy(&profile->binary_ids),
        .function_ids = map_copy(&profile->function_ids),
        .frame_ids = map_copy(&profile->frame_ids),
        .stack_ids = map_copy(&profile->stack_ids),
    };
    vec_append(&copy->binaries, profile->binaries.items, profile->binaries.count);
    vec_append(&copy->frames, profile->frames.items, profile->frames.count);
    vec_append(&copy->stacks, profile->stacks.items, profile->stacks.count);
}

void profile_finish(struct profile *profile)
{
    vec_finish(&profile->binaries);
    vec_finish(&profile->frames);
    vec_finish(&profile->stacks);
    vec_finish(&profile->samples);
    vec_finish(&profile->other_samples);
    vec_finish(&profile->unread_samples);
    map_finish(&profile->binary_ids);
    map_finish(&profile->function_ids);
    map_finish(&profile->frame_ids);
    map_finish(&profile->stack_ids);
}

binary_id profile_binary(struct profile *profile, struct binary binary)
{
    binary_id id = map_get(&profile->binary_ids, binary.path, binary.build_id);

    if (!id) {
        id = (binary_id)profile->binaries.count;
        vec_push(&profile->binaries, binary);
        map_put(&profile->binary_ids, binary.path, binary.build_id, id);
    }
    return id;
}

/* A frame has more fields than fit a key of the map, so these are numbered first. */
static uint32_t function_number(struct profile *profile, const struct stack_frame *frame)
{
    uint64_t key = (uint64_t)frame->binary << 32 | frame->name;
    uint32_t subkey = (uint32_t)frame->inline_depth << 8 | frame->kind;
    uint32_t number = map_get(&profile->function_ids, key, subkey);

    if (!number) {
        number = (uint32_t)profile->function_ids.count + 1;
        map_put(&profile->function_ids, key, subkey, number);
    }
    return number;
}

stack_frame_id profile_add_frame(struct profile *profile, struct stack_frame frame)
{
    uint64_t key = (uint64_t)function_number(profile, &frame) << 32 | frame.file;
    uint32_t line_key = frame.line << 1 | frame.is_spin;
    stack_frame_id id = map_get(&profile->frame_ids, key, line_key);

    if (!id) {
        id = (stack_frame_id)profile->frames.count;
        vec_push(&profile->frames, frame);
        map_put(&profile->frame_ids, key, line_key, id);
    }
    return id;
}

/* Most stacks have one callee at most, which then takes no room in the map and no search. */
stack_id profile_push(struct profile *profile, stack_id caller, stack_frame_id frame)
{
    stack_id first = profile->stacks.items[caller].first_callee;
    stack_id id = first && profile->stacks.items[first].frame != frame
                      ? map_get(&profile->stack_ids, caller, frame)
                      : first;

    if (id)
        return id;
    id = (stack_id)profile->stacks.count;
    vec_push(&profile->stacks, (struct stack){.caller = caller, .frame = frame});
    if (first)
        map_put(&profile->stack_ids, caller, frame, id);
    else
        profile->stacks.items[caller].first_callee = id;
    return id;
}

stack_id profile_push_made_up(struct profile *profile, stack_id caller, enum stack_frame_kind kind,
                              string_id name)
{
    struct stack_frame frame = {.name = name, .kind = (uint8_t)kind};

    return profile_push(profile, caller, profile_add_frame(profile, frame));
}

static uint64_t time_of(const void *sample)
{
    return (uint64_t)((const struct sample *)sample)->time_ns;
}

static uint64_t thread_of(const void *sample)
{
    return ((const struct sample *)sample)->thread;
}

/* One recording's samples are in order of time already. */
static void sort_samples(sample_list *samples)
{
    vec_sort_by(samples, time_of);
    vec_sort_by(samples, thread_of);
}

static int compare_gaps(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static uint32_t median_gap_ns(const sample_list *samples)
{
    VEC(int64_t) gaps = {0};

    for (size_t i = 1; i < samples->count; i++) {
        const struct sample *sample = &samples->items[i];
        if (sample->thread == sample[-1].thread && !sample->weight_ns)
            vec_push(&gaps, sample->time_ns - sample[-1].time_ns);
    }
    vec_sort(&gaps, compare_gaps);
    int64_t gap_ns = gaps.count ? gaps.items[gaps.count / 2] : DEFAULT_WEIGHT_NS;
    vec_finish(&gaps);
    return (uint32_t)MIN(MAX(gap_ns, 1), UINT32_MAX);
}

void profile_sort(struct profile *profile)
{
    sort_samples(&profile->samples);
    sort_samples(&profile->other_samples);
    sort_samples(&profile->unread_samples);

    uint32_t usual_ns = median_gap_ns(&profile->samples);
    vec_foreach (sample, &profile->samples) {
        if (!sample->weight_ns)
            sample->weight_ns = usual_ns;
    }
}

static size_t first_sample_from(const struct profile *profile, thread_id thread, int64_t time_ns)
{
    size_t index;

    vec_partition_keyed(index, &profile->samples, thread, sample,
                        sample->thread != thread ? sample->thread < thread
                                                 : sample->time_ns < time_ns);
    return index;
}

struct sample_range profile_samples(const struct profile *profile, thread_id thread,
                                    int64_t begin_ns, int64_t end_ns)
{
    size_t first = first_sample_from(profile, thread, begin_ns);
    size_t end = first_sample_from(profile, thread, end_ns);

    if (end <= first)
        return (struct sample_range){0};
    return (struct sample_range){&profile->samples.items[first], end - first};
}

bool profile_is_in_layer(const struct profile *profile, const struct strtab *strings,
                         stack_id stack)
{
    const struct binary *binary = &profile->binaries.items[profile_frame(profile, stack)->binary];

    return strstr(strtab_get(strings, binary->path), LAYER_LIBRARY);
}

void profile_path(const struct profile *profile, stack_id stack, stack_path *path)
{
    size_t depth = 0;

    for (stack_id at = stack; at; at = profile_caller(profile, at))
        depth++;
    path->count = 0;
    vec_reserve(path, depth);
    path->count = depth;
    for (stack_id at = stack; depth; at = profile_caller(profile, at))
        path->items[--depth] = at;
}
