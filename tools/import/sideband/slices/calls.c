/* A slice for each Vulkan call, on its thread. */
#include "import/sideband/records.h"
#include "import/sideband/slices/compiles.h"
#include "import/sideband/slices/describe.h"

struct ordinals {
    unsigned batches, fences, semaphores, swapchains, changes;
};

static void describe_swapchain(struct recording *recording, const struct call *call,
                               const struct sb_operand *operand, unsigned ordinal)
{
    const struct object *swapchain =
        recording_object(recording, call, VK_OBJECT_TYPE_SWAPCHAIN_KHR, operand->handle);

    describe_object(recording, call, "swapchain", ordinal, VK_OBJECT_TYPE_SWAPCHAIN_KHR,
                    operand->handle);
    if (operand->role == SB_OP_FRAME)
        describe_value(recording, "frame", ordinal, ARG_UINT, operand->value);
    if (operand->role != SB_OP_SWAPCHAIN)
        describe_value(recording, "image", ordinal, ARG_UINT, operand->index);
    if (swapchain && swapchain->created && swapchain->begin_ns >= call->record.begin_ns) {
        describe_text(recording, "present_mode", ordinal, present_mode_name(swapchain));
        describe_value(recording, "width", ordinal, ARG_UINT, swapchain->value >> 32);
        describe_value(recording, "height", ordinal, ARG_UINT, swapchain->value & UINT32_MAX);
    }
}

static void describe_memory(struct recording *recording, const struct call *call,
                            const struct sb_operand *operand)
{
    const struct object *memory =
        recording_object(recording, call, VK_OBJECT_TYPE_DEVICE_MEMORY, operand->handle);
    bool known = memory && memory->created;
    uint64_t size = operand->value;

    /* A mapping to the end has its offset, and a free has nothing. */
    if (operand->role == SB_OP_MAPPING ? operand->flags : !size)
        size = known ? memory->value - operand->value : 0;

    describe_object(recording, call, "memory", 0, VK_OBJECT_TYPE_DEVICE_MEMORY, operand->handle);
    if (size)
        describe_value(recording, "size", 0, ARG_UINT, size);
    if (known || call->record.call == SB_CALL_AllocateMemory)
        describe_value(recording, "heap", 0, ARG_UINT, known ? memory->detail : operand->index);
}

static void describe_sharing(struct recording *recording, const struct call *call,
                             const struct sb_operand *operand)
{
    describe_object(recording, call, operand->index == VK_OBJECT_TYPE_FENCE ? "fence" : "semaphore",
                    0, (VkObjectType)operand->index, operand->handle);
    describe_value(recording, "temporary", 0, ARG_BOOL, !!(operand->flags & SB_SYNC_TEMPORARY));
}

static void describe_operand(struct recording *recording, const struct call *call,
                             const struct sb_operand *operand, struct ordinals *seen)
{
    switch (operand->role) {
    case SB_OP_BATCH:
        if (!seen->batches++)
            describe_value(recording, "batch", 0, ARG_UINT, operand->value);
        break;
    case SB_OP_WAIT_FENCE:
    case SB_OP_SIGNAL_FENCE:
    case SB_OP_RESET_FENCE:
        describe_sync(recording, call, "fence", seen->fences++, VK_OBJECT_TYPE_FENCE, operand);
        break;
    case SB_OP_WAIT_SEMAPHORE:
    case SB_OP_SIGNAL_SEMAPHORE:
    case SB_OP_READ_SEMAPHORE:
        /* A batch's are shown on its own slice. */
        if (!seen->batches)
            describe_sync(recording, call, "semaphore", seen->semaphores++,
                          VK_OBJECT_TYPE_SEMAPHORE, operand);
        break;
    case SB_OP_IMPORT:
    case SB_OP_EXPORT:
        describe_sharing(recording, call, operand);
        break;
    case SB_OP_SWAPCHAIN:
    case SB_OP_IMAGE:
    case SB_OP_FRAME:
        describe_swapchain(recording, call, operand, seen->swapchains++);
        break;
    case SB_OP_PRESENT_ID:
        describe_value(recording, "present_id", MAX(seen->swapchains, 1) - 1, ARG_UINT,
                       operand->value);
        break;
    case SB_OP_MEMORY:
    case SB_OP_MAPPING:
        describe_memory(recording, call, operand);
        break;
    case SB_OP_TIMEOUT:
        if (operand->value && operand->value <= INT64_MAX)
            describe_value(recording, "timeout_ns", 0, ARG_UINT, operand->value);
        break;
    case SB_OP_POLLS:
        if (operand->handle > 1) {
            describe_value(recording, "polls", 0, ARG_UINT, operand->handle);
            describe_value(recording, "inside_ns", 0, ARG_UINT, operand->value);
        }
        break;
    default:
        break;
    }
}

static bool is_change(const struct sb_operand *operand)
{
    return operand->flags & SB_SYNC_CHANGED &&
           (operand->role == SB_OP_WAIT_FENCE || operand->role == SB_OP_WAIT_SEMAPHORE ||
            operand->role == SB_OP_READ_SEMAPHORE);
}

static void describe_call(struct recording *recording, const struct call *call)
{
    const char *result = result_name(call->record.result);
    struct ordinals seen = {0};
    struct sb_operand operand;
    bool any = false;

    if (result)
        describe_text(recording, "result", 0, result);
    else
        describe_value(recording, "result", 0, ARG_INT, (uint64_t)(int64_t)call->record.result);

    for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
        describe_operand(recording, call, &operand, &seen);
        if (is_change(&operand) && !seen.changes++)
            describe_object(recording, call, "changed", 0,
                            operand.role == SB_OP_WAIT_FENCE ? VK_OBJECT_TYPE_FENCE
                                                             : VK_OBJECT_TYPE_SEMAPHORE,
                            operand.handle);
        any |= (operand.role == SB_OP_WAIT_FENCE || operand.role == SB_OP_WAIT_SEMAPHORE) &&
               operand.flags & SB_SYNC_ANY;
    }
    if (any)
        describe_value(recording, "any", 0, ARG_BOOL, true);
    if (seen.batches + seen.fences + seen.semaphores > 1 && seen.batches != 1)
        describe_value(recording, "count", 0, ARG_UINT,
                       seen.batches ? seen.batches : seen.fences + seen.semaphores);
}

static enum slice_role role_of_call(uint32_t call)
{
    switch (call) {
    case SB_CALL_QueueWaitIdle:
    case SB_CALL_DeviceWaitIdle:
    case SB_CALL_WaitForFences:
    case SB_CALL_WaitSemaphores:
    case SB_CALL_WaitSemaphoresKHR:
        return ROLE_WAIT;
    case SB_CALL_GetFenceStatus:
    case SB_CALL_GetSemaphoreCounterValue:
    case SB_CALL_GetSemaphoreCounterValueKHR:
    case SB_CALL_GetQueryPoolResults:
        return ROLE_POLL;
    case SB_CALL_CreateSwapchainKHR:
    case SB_CALL_CreateSharedSwapchainsKHR:
    case SB_CALL_DestroySwapchainKHR:
    case SB_CALL_AcquireNextImageKHR:
    case SB_CALL_AcquireNextImage2KHR:
    case SB_CALL_QueuePresentKHR:
    case SB_CALL_WaitForPresentKHR:
    case SB_CALL_WaitForPresent2KHR:
        return ROLE_SWAPCHAIN;
    case SB_CALL_CreateShaderModule:
    case SB_CALL_CreateShadersEXT:
    case SB_CALL_CreateGraphicsPipelines:
    case SB_CALL_CreateComputePipelines:
    case SB_CALL_CreateRayTracingPipelinesKHR:
    case SB_CALL_DeferredOperationJoinKHR:
        return ROLE_COMPILE;
    default:
        return ROLE_NONE;
    }
}

/* Whether a call waits or polls depends on its timeout, and who ends the wait on its objects. */
static enum slice_role refine_role(const struct recording *recording, const struct call *call,
                                   enum slice_role role)
{
    struct sb_operand timeout;

    if (role != ROLE_WAIT && role != ROLE_POLL)
        return role;
    if (find_operand(call, SB_OP_TIMEOUT, &timeout))
        role = timeout.value ? ROLE_WAIT : ROLE_POLL;
    for (uint32_t i = 0; i < call->wait_count; i++) {
        const struct wait *wait = &recording->waits.items[call->first_wait + i];
        if (role == ROLE_POLL && !(wait->operand.flags & SB_SYNC_CHANGED))
            continue;
        if (wait_is_for_swapchain(recording, wait))
            return ROLE_SWAPCHAIN;
        if (wait_is_external(recording, wait))
            return ROLE_EXTERNAL_WAIT;
    }
    return role;
}

static slice_id add_slice(struct recording *recording, thread_id thread, uint32_t call,
                          int64_t begin_ns, int64_t end_ns, uint8_t flags)
{
    struct timeline *timeline = recording->timeline;
    const char *name = call_name(call);

    return timeline_add_slice(
        timeline, (struct slice){
                      .begin_ns = begin_ns,
                      .end_ns = end_ns,
                      .track = timeline_thread_track(timeline, thread),
                      .name = name ? strtab_add(&timeline->strings, name)
                                   : strtab_printf(&timeline->strings, "Vulkan call %u", call),
                      .role = (uint8_t)role_of_call(call),
                      .category = CATEGORY_VULKAN,
                      .flags = flags,
                  });
}

/* A thread's last open call never returned if no call of that thread ended after it began. */
static void show_open_calls(struct recording *recording, struct map *last_calls)
{
    for (size_t i = recording->open_calls.count; i--;) {
        const struct sb_open_call *open = &recording->open_calls.items[i];
        uint32_t last = map_get(last_calls, (uint32_t)open->tid, 0);

        if (map_get(last_calls, (uint32_t)open->tid, 1))
            continue;
        map_put(last_calls, (uint32_t)open->tid, 1, true);
        if (!last || recording->calls.items[last].record.end_ns <= open->begin_ns)
            add_slice(recording,
                      timeline_own_thread(recording->timeline, recording->pid, open->tid),
                      open->call, open->begin_ns, open->seen_ns, SLICE_UNFINISHED);
    }
}

void recording_show_calls(struct recording *recording)
{
    struct map last_calls = {0};
    struct compiles compiles;

    compiles_init(&compiles, recording);
    for (uint32_t i = 1; i < recording->calls.count; i++) {
        struct call *call = &recording->calls.items[i];
        const struct sb_call *record = &call->record;
        thread_id thread = timeline_own_thread(recording->timeline, recording->pid, record->tid);

        call->slice =
            add_slice(recording, thread, record->call, record->begin_ns, record->end_ns, 0);
        struct slice *slice = vec_last(&recording->timeline->slices);
        slice->role = (uint8_t)refine_role(recording, call, slice->role);
        describe_call(recording, call);
        compiles_name_unread(&compiles, record->begin_ns);
        compiles_describe(&compiles, call, thread);
        map_put(&last_calls, (uint32_t)record->tid, 0, i);
    }
    show_open_calls(recording, &last_calls);
    compiles_finish(&compiles);
    map_finish(&last_calls);
}

void recording_note_loop_call(struct recording *recording, const struct call *call)
{
    const struct sb_call *record = &call->record;
    struct loop_call noted = {record->begin_ns, record->end_ns, .thread = (thread_id)record->tid};
    enum slice_role role = role_of_call(record->call);
    struct sb_operand batch;

    recording->presents |= record->call == SB_CALL_QueuePresentKHR;
    if (recording->presents || recording->timeline->sieve.is_on || record->tid <= 0 ||
        !is_span(record->begin_ns, record->end_ns))
        return;
    if (find_operand(call, SB_OP_BATCH, &batch))
        noted.queue = (uint32_t)batch.index + 1;
    if (noted.queue || role == ROLE_WAIT || role == ROLE_POLL)
        vec_push(&recording->loop_calls, noted);
}

void recording_list_loop_calls(struct recording *recording)
{
    struct timeline *timeline = recording->timeline;

    if (recording->presents || !recording->loop_calls.count)
        return;
    vec_foreach (call, &recording->loop_calls) {
        call->thread = timeline_own_thread(timeline, recording->pid, (int32_t)call->thread);
        vec_push(&timeline->graphics.loop_calls, *call);
    }
    vec_foreach (hole, &recording->unrecorded)
        vec_push(&timeline->graphics.loop_holes,
                 (struct loop_hole){hole->begin_ns, hole->end_ns, recording->process});
}
