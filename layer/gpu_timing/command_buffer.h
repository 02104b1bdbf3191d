/* The layer's side of the game's command buffers, which exists only for their marks: the labels
 * and render pass boundaries in them. A mark's timestamp is written from inside the buffer. Its
 * result is read for each submission, so a buffer can be submitted many times. Vulkan's rules for
 * the buffer and its pool are the only locking.
 *
 * Each query is reset before each run (VUID-vkCmdWriteTimestamp-None-00830), in one of two ways:
 * - At the submit, by the host, or by the timer slot if that copies the results. This needs host
 * query reset, and a buffer that cannot still be running.
 * - Otherwise by the buffer itself. It cannot do that inside a render pass, so there it has only
 *   the queries that it reset beforehand. */
#pragma once

#include "gpu_timing/command_counts.h"
#include "gpu_timing/device_timing.h"
#include "util/array.h"

/* See region.c. */
struct regions {
    uint32_t depth;         /* of labels, where recording stands */
    uint32_t open_left_out; /* how many of those were left out */
    enum sb_left_out reason;
    size_t left_out_end; /* the offset after the last SB_MARK_LEFT_OUT */
    bool pass_left_out;
    bool has_asked[BUDGET_SCOPES]; /* whether to probe */
    int64_t cost_ns;               /* of the timestamps, its secondaries' too */
    atomic_bool was_submitted;
};

/* See run.c. */
struct runs {
    uint64_t bound[SB_RUN_RAYS + 1];         /* the pipeline, by the kind of run that uses it */
    uint64_t vertex_shader, fragment_shader; /* the shader objects that are bound */
    enum sb_run_kind kind;                   /* of the latest command, or 0 */
    uint64_t pipeline;                       /* of the same */
    bool is_open;                            /* a timestamp has begun a run, which must be ended */
    bool is_mixed;                           /* it has more than one pipeline */
    bool ends_with_pass; /* if it is the last, since the pass's own timestamp began the first */
    bool may_begin;      /* with the next draw, in a part of a pass */
    bool is_afforded;    /* the budget's savings have paid for this pipeline's end */
    bool is_alone;       /* and for nothing after it */
    uint64_t pushed;     /* a digest of the constants pushed since the latest command */
    uint32_t splits;     /* in this pass */
    struct sb_work work;
    struct sb_count uncounted; /* of the commands since `counts` was last added to */
    enum sb_run_kind uncounted_kind;
    struct short_label labels[BUDGET_DEPTHS]; /* the outermost of those that are open */
    uint32_t label_count;
    struct command_counts counts;
};

struct command_buffer {
    struct command_pool *pool;
    struct command_buffer *previous, *next;
    VkCommandBuffer handle;
    bool secondary;
    bool named;

    /* Kept from one recording to the next, so that recording allocates nothing. */
    struct array marks;        /* as in an SB_BATCH_MARKS record */
    struct array queries;      /* uint32_t: that of each timed mark */
    struct array own_blocks;   /* uint32_t */
    uint32_t own_blocks_ready; /* whose reset is seen to */
    uint32_t own_blocks_used, next_query, block_end;
    struct block_list to_reset; /* at the submit; its secondaries' blocks too */
    struct budget_account account;
    struct budget_probe probe;
    struct regions regions;
    struct runs runs;

    bool timed;
    bool resets_itself;
    bool simultaneous;

    /* Where recording stands. */
    bool may_resume;      /* nothing so far rules out that it resumes a suspended render pass */
    size_t waiting_marks; /* while it may, the offset of the marks that wait for a timestamp */
    bool resumes;         /* it turned out to */
    bool has_passes;      /* it has begun a render pass, or a part of one */
    bool suspended;       /* the latest one is suspended when it ends */
    bool in_pass;
    bool only_secondaries; /* the subpass takes no other command */
    uint32_t view_count;
};

static inline struct command_buffer *command_buffer_from(struct device *device,
                                                         VkCommandBuffer handle)
{
    return handle_map_get(&device->timing->command_buffers, POINTER_BITS(handle));
}

static inline uint32_t command_buffer_timed_marks(const struct command_buffer *buffer)
{
    return (uint32_t)array_count(&buffer->queries, uint32_t);
}

static inline struct command_pool *command_pool_from(struct device *device, VkCommandPool handle)
{
    return handle_map_get(&device->timing->command_pools, HANDLE_BITS(handle));
}

/* These note what the driver has made, and return false if memory ran out. */
bool command_pool_create(struct device *device, const VkCommandPoolCreateInfo *info,
                         VkCommandPool handle);
bool command_buffer_create(struct device *device, struct command_pool *pool, VkCommandBuffer handle,
                           VkCommandBufferLevel level);
/* No submit could find the secondaries of a buffer that the layer has no memory to note. So they
 * must all reset their own queries, and if it is too late for that, the buffer cannot be made. */
bool command_buffers_may_go_unnoted(struct device *device);

void command_buffer_begin(struct device *device, struct command_buffer *buffer,
                          VkCommandBufferUsageFlags flags);
/* `buffer` may be NULL. */
void command_buffer_destroy(struct device *device, struct command_buffer *buffer);
void command_pool_destroy(struct device *device, VkCommandPool handle);
/* Frees what is left of the pools that the game did not destroy. */
void command_pools_finish(struct device *device);

/* Tells the budget of a batch that holds marks. */
void command_buffers_submitted(struct device *device, const VkCommandBuffer *buffers,
                               uint32_t count);

/* Does the submit's part, by recording into `commands`, or from the host if that is NULL. */
void command_buffers_reset_queries(struct device *device, const VkCommandBuffer *buffers,
                                   uint32_t count, VkCommandBuffer commands);
