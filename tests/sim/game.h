/* A simulated game: an engine that is drawn from a seed, its faults, and its recording. */
#pragma once

#include "faults.h"
#include "gpu.h"
#include "job_system.h"
#include "service.h"

/* Where a thread that is started for one task begins. */
#define TASK_ENTRY "Task::Main"
/* Where the streamer holds the world's lock. */
#define COMMIT_FUNCTION "Streamer::Commit"

struct game_options {
    uint64_t seed;
    bool has_wakers;     /* as for root */
    unsigned workers;    /* 0 to draw it */
    unsigned frames;     /* 0 for as many as the faults need */
    const char *without; /* a function or a label that takes no time, or NULL */
};

struct game {
    uint64_t seed;
    enum kind kind;
    struct engine engine;
    fault_list faults;
    unsigned frame_count;
    struct timeline timeline;

    struct stacks stacks;
    struct recorder recorder;
    struct machine machine;
    struct gpu gpu;
    struct job_system jobs;
    struct service render, submit, loader, streamer, collector;
    struct mutex world;
    struct event_count tasks_done;
    double load; /* of the main thread's current frame; near 1 */
    int64_t frame_due_ns;
};

/* Seeds take the kinds in turn. */
static inline enum kind game_kind(uint64_t seed)
{
    return (enum kind)(seed % KIND_COUNT);
}

/* Plays it to its end. */
struct game *game_create(struct game_options options);
void game_destroy(struct game *game);
