/* One sideband file on its way into the timeline, and the steps that take it there. Private to this
 * folder. Cursors point into the mapped file. A reference such as `batch` is an index into the
 * recording's array of that kind, whose element 0 is a blank that stands for none. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "import/sideband/gpu_clock.h"
#include "import/sideband/objects.h"
#include "jit/itt_code.h"
#include "timeline/timeline.h"
#include "util/alloc.h"
#include "util/cursor.h"
#include "util/file.h"

#define NEVER INT64_MAX
/* How far clock error may put an effect before its cause. */
#define CLOCK_SLACK_NS 100000
/* VK_OBJECT_TYPE_SHADER_EXT, which older headers lack. */
#define OBJECT_TYPE_SHADER ((VkObjectType)1000482000)

struct call {
    struct sb_call record;
    struct cursor operands;
    slice_id slice;
    uint32_t first_wait, wait_count; /* the host's own, or a present's */
};

struct device {
    struct sb_device record;
    bool described; /* or else its record was lost */
    string_id name, driver, driver_info, application, engine;
    gpu_pairs pairs;
    struct gpu_clock clock;
    int64_t lost_ns;
};

struct queue {
    struct sb_queue record;
    VEC(uint32_t) batches; /* by number */
    track_id track, wait_track, label_track;
};

enum batch_state {
    BATCH_PENDING,
    BATCH_TIMED,
    BATCH_PASSED,     /* it holds no work, so it ends as soon as it may begin */
    BATCH_UNTIMED,    /* its times are only the earliest possible */
    BATCH_UNFINISHED, /* it was never seen to end */
    BATCH_REFUSED,    /* its submit failed */
};

struct batch {
    uint64_t number;
    uint32_t call, queue;
    struct cursor operands; /* from the one after its SB_OP_BATCH, to the end of the call */
    uint32_t first_wait, wait_count;
    uint32_t first_part, part_count; /* in the recording's `parts`; 0 unless all are there */
    struct cursor marks;
    enum sb_timing timing;
    bool marked;

    enum batch_state state;
    bool end_known;
    int64_t done_ns;  /* when the host knew that it had finished */
    int64_t ready_ns; /* when nothing but its semaphores held it back */
    int64_t begin_ns, end_ns;
    size_t anchor;
    slice_id slice;
};

struct batch_part {
    struct sb_batch_times record;
    struct cursor mark_ticks;
};

struct batch_marks {
    struct sb_batch_marks record;
    struct cursor marks;
};

struct queue_label {
    struct sb_queue_label record;
    string_id text;
};

/* Made by a batch, or else by a call. */
struct signal {
    uint32_t call, batch;
    bool early;
    bool polled; /* a poll has already been shown to see it */
};

struct wait {
    struct sb_operand operand;
    const struct object *object;
    uint32_t call, batch;
    uint32_t signal; /* 0 if none is known */
    uint32_t next;   /* the next that waits for the same fence to be submitted */
    bool satisfied;  /* from the object's creation */
    bool inferred;
};

struct itt_record {
    struct sb_itt record;
    struct cursor tail;
    bool stands_for_tasks; /* that an excerpt dropped, with only the time of the last */
};

/* Metadata is for a task that has just begun, and a damaged file may have very many open. */
#define ITT_MAX_OWNER_DEPTH 64

/* What tells a domain's spans apart. */
static inline uint64_t itt_span_key(const uint64_t id[3], uint32_t type)
{
    const uint64_t odd = 0x9e3779b97f4a7c15ull;

    return ((id[0] * odd + id[1]) * odd + id[2]) * odd + type;
}

struct recording {
    struct timeline *timeline;
    const struct input_file *file;
    int32_t pid;
    process_id process;
    bool closed; /* the program let the layer write everything */
    int64_t begin_ns, end_ns;
    int64_t first_events_ns; /* when the first chunk of them was written, or 0 */

    struct objects objects;
    VEC(struct device) devices;
    VEC(struct queue) queues;
    struct map device_ids, queue_ids;
    VEC(struct sb_shader_identifier) identifiers;
    struct map pipeline_names; /* from a pipeline's object to the name that its compile has */
    struct map shader_sources; /* from the hash of the SPIR-V to a string */

    VEC(struct call) calls;           /* by begin time */
    VEC(struct call) unread_compiles; /* outside an excerpt, and kept only for their names */
    VEC(struct sb_open_call) open_calls;
    VEC(struct batch_part) parts;
    VEC(struct batch_marks) marks;
    VEC(struct queue_label) queue_labels;
    VEC(struct sb_heap) heaps;
    VEC(struct sb_display) displays;
    VEC(struct sb_frame_boundary) boundaries;
    VEC(struct sb_gap) gaps;
    VEC(struct loop_call) loop_calls; /* each `thread` is still a tid */
    bool presents;

    struct map itt_names; /* to a string_id */
    VEC(struct itt_record) itt_records;
    itt_code_list code;

    span_list unread;      /* what an excerpt leaves out */
    span_list sifted;      /* of those, where it leaves out the frames too */
    VEC(void *) copies;    /* of the tails that are kept from there */
    span_list holes;       /* where events are missing: in order, and apart */
    span_list unrecorded;  /* of those, what the file lacks too */
    span_list frame_holes; /* of those, where frames are missing too */
    int64_t state_lost_ns;

    VEC(struct batch) batches;
    VEC(struct signal) signals;
    VEC(struct wait) waits;
};

/* The steps, in order. */
bool recording_parse(struct recording *recording);                /* parse.c */
void recording_show_losses(struct recording *recording);          /* losses.c */
void recording_find_last_watch(struct recording *recording);      /* last_watch.c */
void recording_match(struct recording *recording);                /* match.c */
void recording_time_batches(struct recording *recording);         /* batch_times.c */
void recording_warn_of_clocks(const struct recording *recording); /* batch_times.c */
void recording_show_calls(struct recording *recording);           /* calls.c */
void recording_list_loop_calls(struct recording *recording);      /* calls.c */
void recording_show_frames(struct recording *recording);          /* frames.c */
void recording_show_boundaries(struct recording *recording);      /* boundaries.c */
void recording_show_batches(struct recording *recording);         /* batches.c */
void recording_show_labels(struct recording *recording);          /* labels.c */
void recording_show_edges(struct recording *recording);           /* edges.c */
void recording_show_counters(struct recording *recording);        /* counters.c */
void recording_show_itt(struct recording *recording);             /* itt.c */
void recording_finish(struct recording *recording);               /* reader.c */

/* For every call, even one that an excerpt leaves out. */
void recording_note_loop_call(struct recording *recording, const struct call *call);

/* These find it, or add one of which nothing is known. The pointer lasts until the next is added.
 */
struct device *recording_device(struct recording *recording, uint32_t id);
struct queue *recording_queue(struct recording *recording, uint32_t id);

/* The index in `queue->batches` of the first batch with this number or a later one. */
size_t queue_position(const struct recording *recording, const struct queue *queue,
                      uint64_t number);
/* NULL if its submit is not in the capture. */
struct batch *recording_batch(struct recording *recording, uint32_t queue, uint64_t number);

/* Of a batch that has its parts. */
struct gpu_span batch_span(const struct recording *recording, const struct batch *batch);

static inline bool gap_is_deliberate(const struct sb_gap *gap)
{
    return gap->reason >= SB_GAP_STOPPED && gap->reason <= SB_GAP_SIZE_CAP;
}

bool recording_lacks_frames(const struct recording *recording, int64_t begin_ns, int64_t end_ns);
bool recording_has_hole(const struct recording *recording, int64_t begin_ns, int64_t end_ns);

/* The object that a call means by a handle, or NULL. */
const struct object *recording_object(const struct recording *recording, const struct call *call,
                                      VkObjectType type, uint64_t handle);

static inline const char *recording_text(const struct recording *recording, string_id id)
{
    return strtab_get(&recording->timeline->strings, id);
}

static inline bool next_operand(struct cursor *operands, struct sb_operand *operand)
{
    return operands->left >= sizeof(*operand) && cursor_read(operands, operand, sizeof(*operand));
}

bool find_operand(const struct call *call, enum sb_role role, struct sb_operand *operand);

/* Whether the wait is, or may be, ended by something outside the capture. */
bool wait_is_external(const struct recording *recording, const struct wait *wait);
bool wait_is_for_swapchain(const struct recording *recording, const struct wait *wait);

/* When a signal was given. Returns false if that is only the earliest possible time. */
bool signal_time(const struct recording *recording, const struct signal *signal, int64_t *time_ns);

/* A track under the process's "GPU", named after a device or a queue and then `suffix`. */
track_id recording_device_track(struct recording *recording, const struct device *device,
                                enum track_kind kind, const char *suffix);
track_id recording_queue_track(struct recording *recording, const struct queue *queue,
                               enum track_kind kind, const char *suffix);
track_id recording_batch_track(struct recording *recording, struct queue *queue);

/* How many of its labels and passes the layer did not time. */
uint64_t batch_left_out_regions(const struct batch *batch);
