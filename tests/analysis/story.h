/* Builds a timeline by playing a program's threads and queues, each by its own clock, so that
 * nothing depends on timing. The scratch scope owns a story.
 *
 * A stack is written "main;update;memcpy@libc.so.6". A function without a file is in "game",
 * one such as "game+0x1a2b" has no name, and one such as "+lerp" is inlined into its caller. */
#pragma once

#include "support/analysed.h"
#include "support/unit.h"

#define STORY_START_NS 1000000000
#define STORY_PID 100

/* What was recorded besides Vulkan. */
enum recorded {
    SAW_NOTHING,
    SAW_SWITCHES, /* and samples, as for an ordinary user */
    SAW_WAKERS,
};

struct actor {
    struct story *story;
    thread_id thread;
    int64_t now_ns, next_sample_ns;
    uint16_t cpu; /* one of its own, at first */
    bool is_running;
};

struct queue {
    struct gpu_queue tracks;
    int64_t free_ns;
};

struct story {
    struct timeline timeline;
    struct analysis *analysis; /* once it is told */
    struct scope scope;
    enum recorded recorded;
    struct actor *main;
    struct queue *queue;
    uint64_t frame_count;
    int64_t frame_end_ns, end_ns;
};

struct story *story_create(enum recorded recorded, const char *name);
struct actor *story_actor(struct story *story, const char *name);
/* The one thread of another process. */
struct actor *story_process(struct story *story, const char *name);
struct queue *story_queue(struct story *story, const char *name);
/* Ends the story, and analyses it. Gives the first process. */
const struct process_report *story_tell(struct story *story);

void act_run(struct actor *actor, double ms, const char *stack);
void act_preempted(struct actor *actor, double ms);
void act_sleep(struct actor *actor, double ms, const char *stack, enum sleep_cause cause,
               const char *file);
/* Says who ended the sleep just before. */
void act_woken(struct actor *actor, const struct actor *waker);
/* Sleeps until `waker` has come to `time_ns`, unless that has passed. */
void act_await(struct actor *actor, const struct actor *waker, int64_t time_ns);
/* A Vulkan call that sleeps, or for ROLE_COMPILE makes the pipeline `about`. */
slice_id act_call(struct actor *actor, double ms, const char *name, enum slice_role role,
                  const char *about);

/* Returns the batch, which runs for `ms` once its queue is free and `after` has ended. */
slice_id act_submit(struct actor *actor, struct queue *queue, double ms, const char *label,
                    slice_id after);
/* Does nothing for batch 0. */
void act_wait_fence(struct actor *actor, slice_id batch);
struct frame *act_present(struct actor *actor, double ms, slice_id batch);
