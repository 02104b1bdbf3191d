/* The one model that readers fill and writers read. All times are CLOCK_MONOTONIC nanoseconds.
 *
 * An id is an index into the array of that kind. Index 0 of each is a blank, so id 0 means none.
 * Readers may add things in any order. The timeline owns all of it, and is not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/clocks.h"
#include "timeline/counters.h"
#include "timeline/graphics.h"
#include "timeline/ids.h"
#include "timeline/jit.h"
#include "timeline/machine.h"
#include "timeline/pid_namespaces.h"
#include "timeline/profile.h"
#include "timeline/schedule.h"
#include "timeline/spans.h"
#include "timeline/wine_ids.h"
#include "util/map.h"
#include "util/strtab.h"
#include "util/vec.h"

/* The last stretch in which every frame was recorded. */
struct last_watch {
    enum frame_source_kind {
        FRAMES_FROM_NOTHING,
        FRAMES_FROM_ITT,
        FRAMES_FROM_BOUNDARIES,
        FRAMES_FROM_SWAPCHAIN,
    } source;
    struct span span;      /* zeroed if the process exited in it, or closed its last window */
    int64_t events_end_ns; /* after which the flight recorder kept only frames */
    bool has_swapchain;    /* all through it */
    bool was_stopped;      /* the process ran on after it */
};

struct process {
    int32_t pid;
    string_id name;
    int64_t started_ns; /* 0 unless the capture holds its fork or an exec */
    int64_t cut_off_ns; /* where its events end, if they end abruptly */
    int64_t stopped_ns; /* when recording was stopped for good, if before the process ended */
    struct last_watch last_watch;
};

struct thread {
    process_id process;
    int32_t tid;
    string_id name;
    bool name_is_given;    /* through ITT, which outranks the kernel's name */
    track_id track;        /* made by timeline_thread_track() */
    track_id sample_track; /* for its sample_runs; made by stack_slices_add() */
};

enum track_kind {
    TRACK_THREAD,  /* a thread's own; its slices must nest */
    TRACK_GROUP,   /* only holds other tracks */
    TRACK_NESTED,  /* a slice that lies inside another is its child */
    TRACK_FLAT,    /* slices that overlap are unrelated */
    TRACK_COUNTER, /* shows a counter */
};

struct track {
    enum track_kind kind;
    string_id name;
    process_id process; /* 0 for a track of the whole capture */
    thread_id thread;   /* of a TRACK_THREAD */
    track_id parent;    /* 0 right under the process */
    counter_id counter; /* of a TRACK_COUNTER */
};

/* Users' queries rely on these names. */
#define CATEGORIES(X)                                                                              \
    X(VULKAN, "vulkan")                                                                            \
    X(GPU, "gpu")                                                                                  \
    X(GPU_WAIT, "gpu.wait")                                                                        \
    X(GPU_LABEL, "gpu.label")                                                                      \
    X(GPU_PASS, "gpu.pass")                                                                        \
    X(GPU_SYNC, "gpu.sync")                                                                        \
    X(GPU_UNTIMED, "gpu.untimed")                                                                  \
    X(GPU_UNFINISHED, "gpu.unfinished")                                                            \
    X(FRAME, "frame")                                                                              \
    X(SAMPLE, "sample")                                                                            \
    X(SLEEP, "sleep")                                                                              \
    X(CRITICAL, "critical")                                                                        \
    X(SLOWDOWN, "slowdown")                                                                        \
    X(HITCH, "hitch")                                                                              \
    X(WINE_WAIT, "wine.wait")                                                                      \
    X(WINE_SIGNAL, "wine.signal")                                                                  \
    X(WINE_IO, "wine.io")                                                                          \
    X(VKD3D, "vkd3d")                                                                              \
    X(ITT, "itt")                                                                                  \
    X(JIT, "jit")                                                                                  \
    X(LOST, "lost")                                                                                \
    X(OMITTED, "omitted")                                                                          \
    X(INFO, "info")

enum category {
#define X(id, name) CATEGORY_##id,
    CATEGORIES(X)
#undef X
    CATEGORY_COUNT
};

enum slice_flag {
    SLICE_INFERRED = 1 << 0,   /* its times are worked out, not measured */
    SLICE_UNFINISHED = 1 << 1, /* still going on at end_ns, where knowledge of it stops */
    SLICE_OPEN_ENDED = 1 << 2, /* GPU work whose end_ns is only the earliest possible */
};

/* What a Vulkan call does, or what held a batch back. */
enum slice_role {
    ROLE_NONE,
    ROLE_WAIT,          /* for a fence, a semaphore, a query or a queue */
    ROLE_EXTERNAL_WAIT, /* the same, where the signal came from outside the capture */
    ROLE_POLL,          /* the same, with the program free to work between the calls */
    ROLE_SWAPCHAIN,     /* is up to the presentation engine */
    ROLE_COMPILE,
    ROLE_SPARSE_BIND,
};

/* An instant if it ends where it begins. */
struct slice {
    int64_t begin_ns, end_ns;
    track_id track;
    string_id name;
    uint32_t first_arg;
    uint8_t arg_count;
    uint8_t role;     /* enum slice_role */
    uint8_t category; /* enum category */
    uint8_t flags;    /* enum slice_flag */
};

enum arg_type {
    ARG_INT,
    ARG_UINT,
    ARG_BOOL,
    ARG_HANDLE,
    ARG_STRING, /* value is a string_id */
};

struct arg {
    string_id key;
    enum arg_type type;
    uint64_t value;
};

enum edge_kind {
    EDGE_SUBMIT,  /* `from` handed the work `to` to a queue */
    EDGE_RELEASE, /* `to` could not begin before `from` signalled */
    EDGE_WAKE,    /* `to` is a wait, and could not end before `from` signalled */
};

struct edge {
    slice_id from, to;
    enum edge_kind kind;
    bool inferred;
};

/* A span in which a thread was making a pipeline or a shader. */
struct compile {
    int64_t begin_ns, end_ns;
    thread_id thread;
    slice_id call;
    string_id name; /* the debug name, or else stages and hashes */
};

/* Narrows an excerpt further, for a question about one frame. A reader whose frames bear their own
 * numbers may then skip even those, outside the excerpt and `span`. */
struct frame_sieve {
    bool is_on;
    struct span span;
    unsigned glimpses; /* how many places, spread over a file, to read frames from regardless */
    bool is_unsound;   /* a reader sets it if the numbers depend on frames that it skipped */
};

struct timeline {
    struct strtab strings;
    VEC(struct process) processes;
    VEC(struct thread) threads;
    VEC(struct track) tracks;
    VEC(struct slice) slices;
    VEC(struct arg) args;
    VEC(struct edge) edges;
    VEC(struct counter) counters;
    VEC(struct compile) compiles;
    struct graphics graphics;
    struct profile profile;
    struct schedule schedule;
    struct clocks clocks;
    struct jit jit;
    struct wine_ids wine_ids;
    struct pid_namespaces pid_namespaces;
    string_id core_kinds; /* see timeline_core_kind() */
    struct map process_ids, thread_ids, track_ids;

    /* If this is set before reading, readers may skip all but frames outside the merged spans. */
    bool is_excerpt;
    span_list excerpt;
    struct frame_sieve sieve;

    bool reached_cap; /* on the size of the capture, where recording then stopped */
};

static inline bool timeline_wants(const struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
    return !timeline->is_excerpt || spans_touch(&timeline->excerpt, begin_ns, end_ns);
}

void timeline_init(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

const char *category_name(enum category category);

/* 0 if there is none. */
thread_id timeline_find_thread(const struct timeline *timeline, int32_t pid, int32_t tid);

/* These find the thing, or add it. */
process_id timeline_process(struct timeline *timeline, int32_t pid);
thread_id timeline_thread(struct timeline *timeline, int32_t pid, int32_t tid);
/* For an id that the thread gave itself, which in a container is not the timeline's. */
thread_id timeline_own_thread(struct timeline *timeline, int32_t pid, int32_t own_tid);
track_id timeline_thread_track(struct timeline *timeline, thread_id thread);
track_id timeline_track(struct timeline *timeline, process_id process, track_id parent,
                        enum track_kind kind, const char *name);

/* The counter that a TRACK_COUNTER shows, which belongs to the track's thread or process. The
 * pointer lasts until another counter is added. */
struct counter *timeline_counter(struct timeline *timeline, track_id track, const char *name,
                                 const char *unit, enum counter_kind kind);
/* The same on a track of the counter's name, under the thread, or else the process, or neither. */
struct counter *timeline_owned_counter(struct timeline *timeline, process_id process,
                                       thread_id thread, const char *name, const char *unit,
                                       enum counter_kind kind);
/* The first with that name and owner, or NULL. `process` may be 0 where there is a thread. */
const struct counter *timeline_find_counter(const struct timeline *timeline, process_id process,
                                            thread_id thread, const char *name);
size_t timeline_count_readings(const struct timeline *timeline);

/* Of a CPU, by the number that a thread's state has. */
enum core_kind timeline_core_kind(const struct timeline *timeline, size_t cpu);

/* Adds a track even where another has the same name. */
track_id timeline_add_track(struct timeline *timeline, struct track track);

slice_id timeline_add_slice(struct timeline *timeline, struct slice slice);
/* These describe the slice that was added last. An empty text adds nothing. */
void timeline_add_arg(struct timeline *timeline, const char *key, enum arg_type type,
                      uint64_t value);
void timeline_add_text_arg(struct timeline *timeline, const char *key, const char *text);

/* Adds a `frame` slice from `slice`'s times, track and flags, and makes it `frame.slice`. */
slice_id timeline_add_frame(struct timeline *timeline, struct slice slice, struct frame frame);

/* The thread that a track is, or lies under. 0 if there is none. */
thread_id timeline_track_thread(const struct timeline *timeline, track_id track);
/* NULL if the slice has no such argument. */
const struct arg *timeline_find_arg(const struct timeline *timeline, slice_id slice,
                                    const char *key);

/* Does nothing unless both ends exist. */
void timeline_add_edge(struct timeline *timeline, struct edge edge);

enum omission {
    OMITTED_STOPPED,
    OMITTED_NO_HITCH,
    OMITTED_SIZE_CAP,
    OMITTED_UNREAD,
};

/* Shows that a span's events were left out on purpose. Process 0 stands for the samples. */
void timeline_add_omission(struct timeline *timeline, process_id process, int64_t begin_ns,
                           int64_t end_ns, enum omission why);

/* Shows that `count` events (0: an unknown number) are missing from a span, and why. */
void timeline_add_loss(struct timeline *timeline, process_id process, int64_t begin_ns,
                       int64_t end_ns, uint64_t count, const char *reason);
