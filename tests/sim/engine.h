/* The design of a game engine and of the machine that it runs on, as plain data. */
#pragma once

#include <stdio.h>

#include "ops.h"

#define ENGINE_MAX_STAGES 4
#define RECORD_FUNCTION "Renderer::RecordDraws"

#define PACINGS(X)                                                                                 \
    X(NONE, "none")                                                                                \
    X(ACQUIRE, "vsync in acquire")                                                                 \
    X(PRESENT, "vsync in present")                                                                 \
    X(SLEEP, "sleeping limiter")                                                                   \
    X(SLEEP_SPIN, "sleep, then spin")                                                              \
    X(SPIN, "spinning limiter")                                                                    \
    X(TIMED_WAIT, "timed wait")                                                                    \
    X(SEMAPHORE, "vkWaitSemaphores")

enum pacing {
#define X(id, name) PACING_##id,
    PACINGS(X)
#undef X
    PACING_COUNT
};

/* The main thread works alone, and then forks jobs and joins them. */
struct stage {
    const char *system, *function, *job;
    double serial_ms, job_ms;
    unsigned job_count;
};

struct engine {
    unsigned cpus;
    double wake_latency_ms;
    unsigned sample_hz;
    bool loses_events, is_stripped;
    bool has_display_times; /* under vsync */

    unsigned workers;
    bool steals, main_helps, main_spins, spins_yield, jobs_lock, has_background_jobs;
    double worker_spin_ms;      /* before it sleeps */
    enum wait_style wait_style; /* of its threads, for each other */
    struct stage stages[ENGINE_MAX_STAGES];
    unsigned stage_count;

    bool has_render_thread, has_submit_thread;
    bool has_collector, has_task_threads, has_audio, has_network, has_busy_thread;
    unsigned in_flight;
    enum pacing pacing;
    double period_ms; /* if it is paced */
    double cpu_ms;    /* of the main thread, with its stages and any rendering that it does */
    double render_ms, gpu_ms;
    double noise, frame_noise; /* deviations of each duration, and of a whole frame's work */
};

/* What a test needs of an engine. What is zero is drawn. */
struct engine_wishes {
    unsigned workers;
    bool has_collector;
    bool has_no_slack; /* unpaced, with the CPU and the GPU overlapping */
};

struct engine engine_draw(uint64_t *dice, struct engine_wishes wishes);
/* How many jobs run at once. */
unsigned engine_width(const struct engine *engine);
/* About how long an ordinary frame is. */
double engine_frame_ms(const struct engine *engine);
void engine_print(const struct engine *engine, FILE *out);
const char *pacing_name(enum pacing pacing);
