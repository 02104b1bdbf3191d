#include "timeline/stack_slices.h"

#include <string.h>

#include "timeline/wine_helpers.h"
#include "util/alloc.h"

/* A shorter sleep of no known cause is left to the thread's states. */
#define MIN_SLEEP_NS 1000000
#define MAX_STACK_TEXT_SIZE (32 << 10)
#define MAX_PLUMBING_DEPTH 64

enum {
    TEXT_NAME,
    TEXT_STACK
};

static track_id track_under(struct timeline *timeline, thread_id thread, const char *name)
{
    return timeline_track(timeline, timeline->threads.items[thread].process,
                          timeline_thread_track(timeline, thread), TRACK_NESTED, name);
}

static void add_sample_tracks(struct timeline *timeline, const bool *left_out)
{
    vec_foreach (sample, &timeline->profile.samples) {
        struct thread *thread = &timeline->threads.items[sample->thread];
        if (!thread->sample_track && !left_out[thread->process])
            thread->sample_track = track_under(timeline, sample->thread, "Sampled stacks");
    }
}

/* One function a line, innermost first. */
static string_id stack_text(struct timeline *timeline, stack_id stack)
{
    VEC(char) text = {0};

    for (stack_id at = stack; at && text.count < MAX_STACK_TEXT_SIZE;
         at = profile_caller(&timeline->profile, at)) {
        string_id name = profile_frame(&timeline->profile, at)->name;
        if (at != stack)
            vec_push(&text, '\n');
        for (const char *letter = strtab_get(&timeline->strings, name);
             *letter && text.count < MAX_STACK_TEXT_SIZE; letter++)
            vec_push(&text, *letter);
    }
    string_id id = strtab_add_sized(&timeline->strings, text.items, text.count);
    vec_finish(&text);
    return id;
}

static bool is_plumbing(const struct timeline *timeline, const struct stack_frame *frame)
{
    static const char *const libraries[] = {"libc.so", "libc-2", "libpthread",  "libstdc++",
                                            "[vdso",   "ntdll.", "kernelbase.", "kernel32."};
    const char *file = basename(
        strtab_get(&timeline->strings, timeline->profile.binaries.items[frame->binary].path));

    for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
        if (!strncmp(file, libraries[i], strlen(libraries[i])))
            return true;
    }
    return frame->in_kernel || !frame->binary;
}

/* All sleeps end in the same few functions, so one is named after the code that called those. */
static string_id sleep_name(struct timeline *timeline, stack_id stack)
{
    const struct profile *profile = &timeline->profile;
    stack_id at = stack;

    for (int i = 0; at && i < MAX_PLUMBING_DEPTH; i++, at = profile_caller(profile, at)) {
        if (!is_plumbing(timeline, profile_frame(profile, at)))
            return profile_frame(profile, at)->name;
    }
    return stack ? profile_frame(profile, stack)->name : strtab_add(&timeline->strings, "asleep");
}

static void add_sleep(struct timeline *timeline, const struct thread_state *state,
                      struct map *stack_texts)
{
    if (!map_get(stack_texts, state->stack, TEXT_NAME)) {
        map_put(stack_texts, state->stack, TEXT_NAME, sleep_name(timeline, state->stack));
        map_put(stack_texts, state->stack, TEXT_STACK, stack_text(timeline, state->stack));
    }

    struct slice slice = {
        .begin_ns = state->begin_ns,
        .end_ns = state->end_ns,
        .track = track_under(timeline, state->thread, "Sleeps"),
        .name = map_get(stack_texts, state->stack, TEXT_NAME),
        .category = CATEGORY_SLEEP,
    };

    timeline_add_slice(timeline, slice);
    if (state->stack)
        timeline_add_arg(timeline, "stack", ARG_STRING,
                         map_get(stack_texts, state->stack, TEXT_STACK));
    timeline_add_text_arg(timeline, "cause", sleep_cause_name(state->sleep.cause));
    timeline_add_text_arg(timeline, "syscall", strtab_get(&timeline->strings, state->sleep.call));
    timeline_add_text_arg(timeline, "file", strtab_get(&timeline->strings, state->sleep.file));
    if (state->sleep.is_untimed)
        timeline_add_arg(timeline, "untimed", ARG_BOOL, true);
    if (state->sleep.object)
        timeline_add_arg(timeline, "object", ARG_UINT, state->sleep.object);
    if (state->sleep.owner)
        timeline_add_arg(timeline, "owner_tid", ARG_INT,
                         (uint64_t)timeline->threads.items[state->sleep.owner].tid);
    if (state->waker)
        timeline_add_arg(timeline, "waker_tid", ARG_INT,
                         (uint64_t)timeline->threads.items[state->waker].tid);
}

void stack_slices_add(struct timeline *timeline)
{
    bool *left_out = wine_helpers_find(timeline);
    struct map stack_texts = {0};

    add_sample_tracks(timeline, left_out);
    vec_foreach (state, &timeline->schedule.states) {
        bool is_long = state->end_ns - state->begin_ns >= MIN_SLEEP_NS;
        if (state->kind == THREAD_ASLEEP &&
            !left_out[timeline->threads.items[state->thread].process] &&
            (state->sleep.cause || (is_long && (state->stack || state->waker))))
            add_sleep(timeline, state, &stack_texts);
    }
    map_finish(&stack_texts);
    free(left_out);
}
