#include "calls/poll_loop.h"

#include "common/clock.h"
#include "recorder/recorder.h"

/* Long enough for a loop that sleeps for a millisecond, and shorter than the time between the
 * checks of a game that looks once a frame. */
#define MAX_PAUSE_NS (2 * NS_PER_MS)
/* The same where it asks about the same object again, which a game does less often. */
#define MAX_REPEAT_PAUSE_NS (4 * NS_PER_MS)
/* Once it is plainly a loop, a longer pause is most likely its thread being preempted. */
#define MAX_STREAK_PAUSE_NS (40 * NS_PER_MS)
/* A wait with a longer timeout makes few enough records by itself. */
#define MAX_TIMEOUT_NS (10 * NS_PER_MS)
/* After this many polls in a row, different entry points are taken to be one loop. */
#define MIXED_STREAK 8

static bool try_lock(struct poll_loop *loop)
{
    return !atomic_exchange_explicit(&loop->locked, true, memory_order_acquire);
}

static void unlock(struct poll_loop *loop)
{
    atomic_store_explicit(&loop->locked, false, memory_order_release);
}

static bool is_open(const struct poll_loop *loop)
{
    return atomic_load_explicit(&loop->open, memory_order_relaxed);
}

static void flush(struct poll_loop *loop)
{
    if (!is_open(loop))
        return;
    atomic_store_explicit(&loop->open, false, memory_order_relaxed);

    size_t size = loop->operand_count * sizeof(struct sb_operand);
    struct sb_call *call = recorder_reserve(SB_CALL, size + 2 * sizeof(struct sb_operand));
    if (!call)
        return;
    *call = loop->call;

    struct sb_operand *extra = mempcpy(call + 1, loop->operands, size);
    extra[0] = (struct sb_operand){.role = SB_OP_TIMEOUT, .value = loop->timeout_ns};
    extra[1] = (struct sb_operand){SB_OP_POLLS, 0, 0, loop->count, loop->inside_ns};
    recorder_commit(call);
}

static struct sb_operand *find_operand(struct poll_loop *loop, const struct sb_operand *operand)
{
    for (uint32_t i = 0; i < loop->operand_count; i++) {
        struct sb_operand *known = &loop->operands[i];
        if (known->role == operand->role && known->handle == operand->handle &&
            (known->value == operand->value || known->role == SB_OP_READ_SEMAPHORE))
            return known;
    }
    return NULL;
}

/* Returns whether any operand changed. Those that do not fit are only counted. */
static bool merge_operands(struct poll_loop *loop, const struct sb_operand *operands,
                           uint32_t count)
{
    bool changed = false;

    for (const struct sb_operand *operand = operands; operand < operands + count; operand++) {
        struct sb_operand *known = find_operand(loop, operand);
        if (!known) {
            if (loop->operand_count < POLL_LOOP_MAX_OPERANDS)
                loop->operands[loop->operand_count++] = *operand;
        } else if (known->value != operand->value ||
                   operand->flags & ~known->flags & SB_SYNC_READY) {
            *known = *operand;
            known->flags |= SB_SYNC_CHANGED;
            changed = true;
        }
    }
    return changed;
}

static int64_t repeat_pause_ns(const struct poll_loop *loop)
{
    return loop->streak >= MIXED_STREAK ? MAX_STREAK_PAUSE_NS : MAX_REPEAT_PAUSE_NS;
}

static bool continues(struct poll_loop *loop, const struct sb_call *call, uint64_t timeout_ns,
                      const struct sb_operand *operands, uint32_t count)
{
    if (!is_open(loop) || call->tid != loop->call.tid || call->device != loop->call.device ||
        call->begin_ns - loop->call.end_ns >
            (find_operand(loop, operands) ? repeat_pause_ns(loop) : MAX_PAUSE_NS)) {
        loop->streak = 0;
        return false;
    }
    /* What became ready must not be among the operands that are left out. */
    if (operands->flags & SB_SYNC_READY && loop->operand_count + count > POLL_LOOP_MAX_OPERANDS &&
        !find_operand(loop, operands))
        return false;
    return loop->streak >= MIXED_STREAK ||
           (call->call == loop->call.call && timeout_ns == loop->timeout_ns);
}

bool poll_loop_add(struct poll_loop *loop, const struct sb_call *call, uint64_t timeout_ns,
                   const struct sb_operand *operands, uint32_t operand_count)
{
    if (call->result < 0 || timeout_ns > MAX_TIMEOUT_NS || !operand_count || !try_lock(loop))
        return false;

    int64_t begin_ns = loop->call.begin_ns;
    if (!continues(loop, call, timeout_ns, operands, operand_count)) {
        flush(loop);
        begin_ns = call->begin_ns;
        loop->count = loop->inside_ns = loop->operand_count = 0;
        atomic_store_explicit(&loop->open, true, memory_order_relaxed);
    }
    loop->call = *call;
    loop->call.begin_ns = begin_ns;
    loop->timeout_ns = timeout_ns;
    loop->count++;
    loop->inside_ns += (uint64_t)(call->end_ns - call->begin_ns);
    loop->streak += loop->streak < MIXED_STREAK;

    bool waited = timeout_ns && operands->flags & SB_SYNC_READY;
    if (merge_operands(loop, operands, operand_count) || waited)
        flush(loop);
    unlock(loop);
    return true;
}

void poll_loop_end(struct poll_loop *loop)
{
    if (is_open(loop) && try_lock(loop)) {
        flush(loop);
        unlock(loop);
    }
}

void poll_loop_report(struct poll_loop *loop, struct sb_open_call *open, bool last)
{
    if (!is_open(loop) || !try_lock(loop))
        return;

    int64_t next_poll_ns = open->begin_ns ? open->begin_ns : open->seen_ns;
    bool other_call = open->begin_ns > loop->call.end_ns && open->call != loop->call.call &&
                      open->seen_ns - open->begin_ns > MAX_PAUSE_NS;

    if (last || other_call || next_poll_ns - loop->call.end_ns > repeat_pause_ns(loop)) {
        flush(loop);
    } else if (is_open(loop)) {
        open->begin_ns = loop->call.begin_ns;
        open->call = loop->call.call;
    }
    unlock(loop);
}
