/* What the entry points that submit to a queue have in common. A submission lives on the hook's
 * stack, and holds the queue's lock from begin to commit. Its memory is the queue's scratch. */
#pragma once

#include "calls/call.h"
#include "dispatch/queue.h"

/* A batch's command buffers as the driver gets them. */
struct bracketed {
    VkCommandBuffer *buffers;
    uint32_t *origins; /* for each, its index in the game's batch, or BRACKET_OWN */
    uint32_t count;
};

#define BRACKET_OWN UINT32_MAX

struct submission {
    struct call call;
    struct queue *queue; /* NULL if submission_add_batch() is not to be called */
    struct queue *locked;
    char *scratch; /* what has not been taken */
    struct sb_operand *batches;
    enum sb_timing timing; /* of every batch, while `queue` is NULL */
    uint32_t batch_count;
    uint64_t first_batch, first_position;
    VkFence game_fence, fence;
};

/* `buffer_count` is the sum over all batches. The hook may then take `scratch_size` bytes, in
 * pieces of sizes that SB_ALIGN() was applied to. */
void submission_begin(struct submission *submission, VkQueue handle, enum sb_call_id id,
                      uint32_t batch_count, size_t buffer_count, size_t scratch_size);
static inline void *submission_take(struct submission *submission, size_t size)
{
    void *start = submission->scratch;

    submission->scratch += SB_ALIGN(size);
    return start;
}

/* The most command buffers that a batch of `count` can grow to. */
static inline size_t submission_max_buffers(size_t count)
{
    return 3 * count;
}

/* Call for each batch in order, while `queue` is set. `obstacle` is SB_TIMED unless the hook knows
 * a reason against timestamps. Returns false if the batch must go down unchanged. */
bool submission_add_batch(struct submission *submission, uint32_t index,
                          const VkCommandBuffer *buffers, uint32_t count, enum sb_timing obstacle,
                          struct bracketed *out);

/* Call instead if `queue` is not set, for all the command buffers that go down. */
void submission_skip_buffers(const struct submission *submission, const VkCommandBuffer *buffers,
                             uint32_t count);

/* Returns the fence to pass down. */
VkFence submission_fence(struct submission *submission, VkFence game_fence);

/* Like call_end(). `operand_count` leaves out the batches' own operands and the fence's. */
struct sb_operand *submission_end(struct submission *submission, VkResult result,
                                  size_t operand_count);
void submission_put_batch(const struct submission *submission, uint32_t index,
                          struct sb_operand *out);
/* Call in any case, with the operand after the last that was filled, or NULL. */
void submission_commit(struct submission *submission, struct sb_operand *out);
