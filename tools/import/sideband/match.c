/* Finds the batches, and for each wait the signal that it waited for. It goes by the order of the
 * calls alone, so it needs no GPU times. Where events are missing it leaves a wait unmatched. */
#include "import/sideband/recording.h"

/* The state of a fence or a binary semaphore. */
struct binary_state {
    uint32_t signal;      /* the latest, until it is reset or consumed */
    uint32_t first_early; /* waits that began before the fence was submitted */
    bool used;
};

/* A signal of a timeline semaphore, or a present with an id. */
struct counted_signal {
    size_t object;
    uint64_t value;
    uint32_t signal;
};

struct matcher {
    struct recording *recording;
    struct binary_state *states; /* by object */
    VEC(struct counted_signal) counted;
    uint32_t call, batch;
};

static VkObjectType type_of(const struct sb_operand *operand)
{
    switch (operand->role) {
    case SB_OP_WAIT_FENCE:
    case SB_OP_SIGNAL_FENCE:
    case SB_OP_RESET_FENCE:
        return VK_OBJECT_TYPE_FENCE;
    case SB_OP_WAIT_SEMAPHORE:
    case SB_OP_SIGNAL_SEMAPHORE:
    case SB_OP_READ_SEMAPHORE:
        return VK_OBJECT_TYPE_SEMAPHORE;
    case SB_OP_PRESENT_ID:
        return VK_OBJECT_TYPE_SWAPCHAIN_KHR;
    case SB_OP_IMPORT:
    case SB_OP_EXPORT:
        return (VkObjectType)operand->index;
    default:
        return VK_OBJECT_TYPE_UNKNOWN;
    }
}

static bool is_counted(const struct object *object)
{
    return object->timeline || object->key.type == VK_OBJECT_TYPE_SWAPCHAIN_KHR;
}

static const struct sb_call *record_of(const struct recording *recording, uint32_t call)
{
    return &recording->calls.items[call].record;
}

static void join(struct recording *recording, struct wait *wait, uint32_t signal)
{
    wait->signal = signal;
    /* The handle may have changed owners unseen. */
    wait->inferred = record_of(recording, wait->call)->end_ns >= recording->state_lost_ns;
}

static void join_binary(struct recording *recording, struct wait *wait, uint32_t signal)
{
    const struct sb_call *waiter = record_of(recording, wait->call);
    const struct sb_call *signaller = record_of(recording, recording->signals.items[signal].call);

    if (signaller->begin_ns > waiter->end_ns ||
        recording_has_hole(recording, MIN(signaller->begin_ns, waiter->begin_ns),
                           MAX(signaller->begin_ns, waiter->begin_ns)))
        return;
    join(recording, wait, signal);
    /* Its other owner may have taken this signal, and given another. */
    wait->inferred |= wait->object->imported || wait->object->exported;
}

static void add_signal(struct matcher *matcher, const struct sb_operand *operand,
                       const struct object *object)
{
    struct recording *recording = matcher->recording;
    size_t index = object_index(&recording->objects, object);
    struct binary_state *state = &matcher->states[index];
    uint32_t signal = (uint32_t)recording->signals.count;

    vec_push(&recording->signals, (struct signal){.call = matcher->call,
                                                  .batch = matcher->batch,
                                                  .early = operand->flags & SB_SYNC_EARLY});
    if (is_counted(object)) {
        vec_push(&matcher->counted, (struct counted_signal){index, operand->value, signal});
        return;
    }
    for (uint32_t early = state->first_early; early; early = recording->waits.items[early].next)
        join_binary(recording, &recording->waits.items[early], signal);
    *state = (struct binary_state){.signal = signal, .used = true};
}

static void add_wait(struct matcher *matcher, const struct sb_operand *operand,
                     const struct object *object)
{
    struct recording *recording = matcher->recording;
    struct call *call = &recording->calls.items[matcher->call];
    struct batch *batch = &recording->batches.items[matcher->batch];
    uint32_t id = (uint32_t)recording->waits.count;

    vec_push(&recording->waits,
             (struct wait){*operand, object, matcher->call, .batch = matcher->batch});
    if (matcher->batch && !batch->wait_count++)
        batch->first_wait = id;
    if (!matcher->batch && !call->wait_count++)
        call->first_wait = id;
    if (!object || is_counted(object))
        return;

    struct binary_state *state = &matcher->states[object_index(&recording->objects, object)];
    struct wait *wait = vec_last(&recording->waits);
    if (state->signal) {
        join_binary(recording, wait, state->signal);
    } else if (operand->role == SB_OP_WAIT_FENCE && object->value && !state->used) {
        wait->satisfied = !recording_has_hole(recording, object->begin_ns, call->record.begin_ns);
    } else if (operand->role == SB_OP_WAIT_FENCE) {
        wait->next = state->first_early;
        state->first_early = id;
    }
    if (operand->role == SB_OP_WAIT_SEMAPHORE)
        state->signal = 0;
}

static void add_batch(struct matcher *matcher, const struct sb_operand *operand,
                      struct cursor operands, bool refused)
{
    struct recording *recording = matcher->recording;
    struct queue *queue = recording_queue(recording, operand->index);

    queue->record.device = record_of(recording, matcher->call)->device;
    matcher->batch = (uint32_t)recording->batches.count;
    vec_push(&queue->batches, matcher->batch);
    vec_push(&recording->batches, (struct batch){
                                      .number = operand->value,
                                      .call = matcher->call,
                                      .queue = operand->index,
                                      .operands = operands,
                                      .timing = operand->flags,
                                      .marked = operand->handle,
                                      .state = refused ? BATCH_REFUSED : BATCH_PENDING,
                                      .done_ns = NEVER,
                                  });
}

static void follow_operand(struct matcher *matcher, const struct call *call,
                           const struct sb_operand *operand)
{
    struct recording *recording = matcher->recording;
    VkObjectType type = type_of(operand);
    if (type == VK_OBJECT_TYPE_UNKNOWN)
        return;

    const struct object *object = recording_object(recording, call, type, operand->handle);
    bool presents = call->record.call == SB_CALL_QueuePresentKHR;
    bool temporary = operand->flags & SB_SYNC_TEMPORARY;

    if (object && !object->created)
        object = NULL;
    if (operand->role == SB_OP_WAIT_FENCE || operand->role == SB_OP_WAIT_SEMAPHORE ||
        operand->role == SB_OP_READ_SEMAPHORE || (operand->role == SB_OP_PRESENT_ID && !presents)) {
        add_wait(matcher, operand, object);
    } else if (!object || (operand->role == SB_OP_EXPORT && !temporary)) {
        return;
    } else if (operand->role == SB_OP_RESET_FENCE || operand->role == SB_OP_EXPORT ||
               (operand->role == SB_OP_IMPORT && !temporary)) {
        struct binary_state *state = &matcher->states[object_index(&recording->objects, object)];
        state->signal = 0;
        state->used = true;
    } else {
        add_signal(matcher, operand, object);
    }
}

/* A failed call leaves its objects as they were, except that a present which the surface rejects
 * still waits, and a submit to a lost device counts as made. */
static bool had_effect(const struct sb_call *call)
{
    return call->result >= 0 || call->result == VK_ERROR_DEVICE_LOST ||
           (call->call == SB_CALL_QueuePresentKHR && call->result != VK_ERROR_OUT_OF_HOST_MEMORY &&
            call->result != VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

static void follow_call(struct matcher *matcher)
{
    const struct call *call = &matcher->recording->calls.items[matcher->call];
    struct sb_operand operand;

    matcher->batch = 0;
    for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
        if (operand.role == SB_OP_BATCH)
            add_batch(matcher, &operand, operands, !had_effect(&call->record));
        else if (had_effect(&call->record))
            follow_operand(matcher, call, &operand);
    }
}

static int compare_counted(const void *a, const void *b)
{
    const struct counted_signal *left = a, *right = b;

    if (left->object != right->object)
        return COMPARE(left->object, right->object);
    return left->value != right->value ? COMPARE(left->value, right->value)
                                       : COMPARE(left->signal, right->signal);
}

/* Values only rise, so the smallest that reaches the awaited one is the first to, whether it was
 * submitted before the wait or after. */
static void match_counted(struct matcher *matcher, struct wait *wait)
{
    struct recording *recording = matcher->recording;
    const struct counted_signal *counted = matcher->counted.items;
    struct counted_signal wanted = {object_index(&recording->objects, wait->object),
                                    wait->operand.value, 0};
    size_t at;

    wait->satisfied = wait->object->timeline && wanted.value <= wait->object->value;
    SEARCH_FIRST(at, matcher->counted.count, compare_counted(&counted[at], &wanted) >= 0);
    if (wait->satisfied || at == matcher->counted.count || counted[at].object != wanted.object)
        return;

    int64_t signalled_ns =
        record_of(recording, recording->signals.items[counted[at].signal].call)->begin_ns;
    if (!wait->batch && signalled_ns > record_of(recording, wait->call)->end_ns)
        return;

    /* A signal with a value in between may be missing, or have come from another process. */
    if (counted[at].value != wanted.value &&
        recording_has_hole(recording, wait->object->begin_ns, signalled_ns))
        return;
    join(recording, wait, counted[at].signal);
    if (counted[at].value != wanted.value)
        wait->inferred |= wait->object->imported || wait->object->exported;
}

static int compare_numbers(const void *a, const void *b, void *batches)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct batch *all = batches;

    return all[left].number != all[right].number ? COMPARE(all[left].number, all[right].number)
                                                 : COMPARE(left, right);
}

void recording_match(struct recording *recording)
{
    struct matcher matcher = {
        .recording = recording,
        .states = xcalloc(recording->objects.lives.count, sizeof(*matcher.states)),
    };

    vec_push(&recording->batches, (struct batch){0});
    vec_push(&recording->signals, (struct signal){0});
    vec_push(&recording->waits, (struct wait){0});
    for (matcher.call = 1; matcher.call < recording->calls.count; matcher.call++)
        follow_call(&matcher);

    vec_sort(&matcher.counted, compare_counted);
    vec_foreach (wait, &recording->waits) {
        if (wait->object && is_counted(wait->object))
            match_counted(&matcher, wait);
    }

    /* Threads that share a queue can take their numbers in another order than they began. */
    vec_foreach (queue, &recording->queues) {
        if (queue->batches.count)
            qsort_r(queue->batches.items, queue->batches.count, sizeof(uint32_t), compare_numbers,
                    recording->batches.items);
    }
    vec_finish(&matcher.counted);
    free(matcher.states);
}
