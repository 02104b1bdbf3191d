#include "calls/call.h"

#include <unistd.h>

#include "common/clock.h"
#include "recorder/recorder.h"

void call_begin(struct call *call, struct device *device, enum sb_call_id id)
{
    int64_t begin_ns = now_ns();
    struct thread *thread = thread_current(begin_ns);

    call->device = device;
    call->thread = thread;
    call->details = (struct sb_call){
        .begin_ns = begin_ns,
        .tid = thread ? atomic_load_explicit(&thread->tid, memory_order_relaxed) : gettid(),
        .device = device->id,
        .call = id,
    };
    if (thread) {
        atomic_store_explicit(&thread->call, id, memory_order_release);
        atomic_store_explicit(&thread->call_begin_ns, begin_ns, memory_order_release);
    }
}

static void note_return(struct call *call, VkResult result)
{
    call->details.end_ns = now_ns();
    call->details.result = device_check(call->device, result);
}

static void leave(struct call *call)
{
    if (call->thread)
        atomic_store_explicit(&call->thread->call_begin_ns, 0, memory_order_release);
}

static struct sb_operand *reserve(struct call *call, size_t operand_count)
{
    if (call->thread)
        poll_loop_end(&call->thread->polls);
    leave(call);

    call->record = recorder_reserve(SB_CALL, operand_count * sizeof(struct sb_operand));
    if (!call->record)
        return NULL;
    *call->record = call->details;
    return (struct sb_operand *)(call->record + 1);
}

struct sb_operand *call_end(struct call *call, VkResult result, size_t operand_count)
{
    note_return(call, result);
    return reserve(call, operand_count);
}

void call_commit(struct call *call)
{
    recorder_commit(call->record);
}

VkResult call_finish_all(struct call *call, VkResult result, const struct sb_operand *operands,
                         size_t count)
{
    struct sb_operand *out = call_end(call, result, count);

    if (out) {
        for (size_t i = 0; i < count; i++)
            out[i] = operands[i];
        call_commit(call);
    }
    return result;
}

VkResult call_finish(struct call *call, VkResult result, struct sb_operand only)
{
    return call_finish_all(call, result, &only, 1);
}

static void describe_wait(struct sb_operand *out, const struct call_wait *wait, VkResult result)
{
    bool ready = result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR;

    for (uint32_t i = 0; i < wait->count; i++) {
        out[i] = operand(wait->role, 0, wait->values ? wait->values[i] : 0);
        out[i].flags = (ready ? SB_SYNC_READY : 0) | (wait->any ? SB_SYNC_ANY : 0);
        memcpy(&out[i].handle, (const char *)wait->handles + i * sizeof(uint64_t),
               sizeof(uint64_t));
    }
}

VkResult call_finish_wait(struct call *call, VkResult result, const struct call_wait *wait)
{
    note_return(call, result);

    if (call->thread && wait->count <= POLL_LOOP_MAX_OPERANDS) {
        struct sb_operand operands[POLL_LOOP_MAX_OPERANDS];
        describe_wait(operands, wait, result);
        if (poll_loop_add(&call->thread->polls, &call->details, wait->timeout_ns, operands,
                          wait->count)) {
            leave(call);
            return result;
        }
    }

    struct sb_operand *out = reserve(call, (size_t)wait->count + 1);
    if (out) {
        describe_wait(out, wait, result);
        out[wait->count] = operand(SB_OP_TIMEOUT, 0, wait->timeout_ns);
        call_commit(call);
    }
    return result;
}
