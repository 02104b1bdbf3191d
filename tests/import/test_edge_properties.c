/* Random programs, run on a model of Vulkan that knows which signal ended each wait. The reader
 * must find just those edges, and with chunks missing it may find fewer but no others. */
#include "support/dice.h"
#include "support/sideband_file.h"
#include "support/unit.h"

#include "util/alloc.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define STEPS 120
#define QUEUES 3
#define EACH 3 /* objects of each kind */
#define US INT64_C(1000)

/* A batch goes by its number, which is below QUEUES * 1000, and a call by when it began. */
typedef int64_t node;

struct signal {
    node from;
    int64_t time_ns;
    uint64_t value;
};

enum kind {
    FENCE,
    BINARY,
    TIMELINE,
};

struct object {
    enum kind kind;
    uint64_t handle;
    int64_t busy_ns; /* until which a batch uses it */
    uint64_t value;  /* the initial one */
    struct signal signals[2 * STEPS];
    size_t count; /* for a fence or a binary semaphore, 0 or 1 */
};

struct model {
    uint64_t dice;
    struct sideband_file *file;
    int64_t now_ns;
    uint32_t sequence;
    bool drops_chunks, is_dropping;
    struct object objects[3][EACH];
    struct signal last[QUEUES]; /* its value counts the queue's batches */
    node edges[8 * STEPS][2];
    size_t edge_count;
};

static struct model model;

static int64_t roll(int64_t low, int64_t high)
{
    return dice_roll(&model.dice, low, high);
}

static struct object *pick(enum kind kind)
{
    return &model.objects[kind][roll(0, EACH - 1)];
}

static void add_edge(node from, node to)
{
    for (size_t i = 0; i < model.edge_count; i++) {
        if (model.edges[i][0] == from && model.edges[i][1] == to)
            return;
    }
    model.edges[model.edge_count][0] = from;
    model.edges[model.edge_count++][1] = to;
}

static void add_call(enum sb_call_id id, int64_t until_ns, const struct sb_operand *operands,
                     size_t count)
{
    int64_t end_ns = MAX(model.now_ns, until_ns) + 5 * US;
    struct sb_call call = {model.now_ns, end_ns, SIDEBAND_PID, VK_SUCCESS, 1, id};

    if (!model.is_dropping)
        SIDEBAND_ADD(model.file, SB_CALL, call, operands, count * sizeof(*operands));
    model.now_ns = end_ns + roll(US, 200 * US);
}

static void add_object_event(const struct object *object, enum sb_object_event event)
{
    struct sb_object record = {
        .time_ns = model.now_ns++,
        .handle = object->handle,
        .value = object->value,
        .device = 1,
        .object_type = object->kind == FENCE ? VK_OBJECT_TYPE_FENCE : VK_OBJECT_TYPE_SEMAPHORE,
        .event = event,
        .flags = object->kind == TIMELINE ? SB_OBJECT_TIMELINE : 0,
    };

    SIDEBAND_ADD(model.file, SB_OBJECT, record, NULL, 0);
}

/* The new one gets the old one's handle, and a timeline starts over. */
static void replace(struct object *object)
{
    model.now_ns = MAX(model.now_ns, object->busy_ns + 1);
    add_object_event(object, SB_OBJECT_DESTROYED);
    object->count = 0;
    object->value = object->kind == TIMELINE ? (uint64_t)roll(0, 3) : 0;
    add_object_event(object, SB_OBJECT_CREATED);
}

static struct signal latest(const struct object *timeline)
{
    return timeline->count ? timeline->signals[timeline->count - 1]
                           : (struct signal){.value = timeline->value};
}

/* Returns when the wait is over. */
static int64_t await(struct object *object, uint64_t value, node waiter)
{
    const struct signal *signal = object->signals;

    if (object->kind == TIMELINE && value <= object->value)
        return 0;
    while (signal->value < value)
        signal++;
    add_edge(signal->from, waiter);
    if (object->kind == BINARY)
        object->count = 0;
    return signal->time_ns;
}

static uint64_t reached_value(const struct object *timeline)
{
    return (uint64_t)roll(0, (int64_t)latest(timeline).value);
}

/* The host signals this long from now, so a batch can be submitted to wait for it before that. */
static struct signal plan_host_signal(struct object *timeline)
{
    int64_t time_ns = MAX(model.now_ns + 300 * US, latest(timeline).time_ns + 1);
    struct signal signal = {time_ns, time_ns, latest(timeline).value + (uint64_t)roll(1, 3)};

    timeline->signals[timeline->count++] = signal;
    return signal;
}

static void submit(void)
{
    uint32_t queue = (uint32_t)roll(0, QUEUES - 1);
    struct signal *last = &model.last[queue], from_host = {0};
    node batch = 1000 * (node)queue + (node)last->value;
    struct object *waited[] = {pick(BINARY), pick(TIMELINE)};
    struct object *signalled[] = {pick(BINARY), pick(TIMELINE), pick(FENCE)};
    struct sb_operand operands[6] = {{SB_OP_BATCH, SB_TIMED, queue + 1, 0, (uint64_t)batch}};
    int64_t begin_ns = MAX(model.now_ns + 10 * US, last->time_ns);
    size_t count = 1;

    add_edge(model.now_ns, batch);
    if (!roll(0, 4))
        from_host = plan_host_signal(waited[1]);
    for (size_t i = 0; i < 2; i++) {
        uint64_t value = i ? reached_value(waited[i]) : 0;
        if ((i || waited[i]->count) && roll(0, 2)) {
            operands[count++] =
                (struct sb_operand){SB_OP_WAIT_SEMAPHORE, 0, 0, waited[i]->handle, value};
            int64_t released_ns = await(waited[i], value, batch);
            begin_ns = MAX(begin_ns, released_ns);
        }
    }

    *last = (struct signal){batch, begin_ns + roll(US, 900 * US), last->value + 1};
    for (size_t i = 0; i < 3; i++) {
        struct object *object = signalled[i];
        bool counts = object->kind == TIMELINE;
        if ((counts ? latest(object).time_ns >= last->time_ns : object->count) || !roll(0, 2))
            continue;

        uint64_t value = counts ? latest(object).value + (uint64_t)roll(1, 3) : 0;
        object->signals[object->count++] = (struct signal){batch, last->time_ns, value};
        operands[count++] =
            (struct sb_operand){object->kind == FENCE ? SB_OP_SIGNAL_FENCE : SB_OP_SIGNAL_SEMAPHORE,
                                0, 0, object->handle, value};
    }
    for (size_t i = 0; i < 5; i++) {
        struct object *object = i < 2 ? waited[i] : signalled[i - 2];
        object->busy_ns = MAX(object->busy_ns, last->time_ns);
    }

    struct sb_batch_times times = {(uint64_t)batch,
                                   (uint64_t)begin_ns,
                                   (uint64_t)last->time_ns,
                                   last->time_ns + 50 * US,
                                   queue + 1,
                                   0,
                                   1};
    add_call(SB_CALL_QueueSubmit, 0, operands, count);
    if (!model.is_dropping)
        SIDEBAND_ADD(model.file, SB_BATCH_TIMES, times, NULL, 0);
    if (from_host.from) {
        model.now_ns = from_host.time_ns;
        add_call(
            SB_CALL_SignalSemaphore, 0,
            &(struct sb_operand){SB_OP_SIGNAL_SEMAPHORE, 0, 0, waited[1]->handle, from_host.value},
            1);
    }
}

static void wait_for_fences(void)
{
    struct sb_operand operands[EACH];
    struct object *fences = model.objects[FENCE], *first = NULL;
    bool any = roll(0, 1);
    int64_t until_ns = 0;
    size_t count = 0;

    for (struct object *fence = fences; fence < fences + EACH; fence++) {
        if (!fence->count || !roll(0, 2))
            continue;
        operands[count++] = (struct sb_operand){
            SB_OP_WAIT_FENCE, SB_SYNC_READY | (any ? SB_SYNC_ANY : 0), 0, fence->handle, 0};
        if (!first || fence->signals->time_ns < first->signals->time_ns)
            first = fence;

        int64_t time_ns = any ? 0 : await(fence, 0, model.now_ns);
        until_ns = MAX(until_ns, time_ns);
    }
    if (first)
        add_call(SB_CALL_WaitForFences, any ? await(first, 0, model.now_ns) : until_ns, operands,
                 count);
}

static void reset_fence(struct object *fence)
{
    model.now_ns = MAX(model.now_ns, fence->busy_ns + 1);
    fence->count = 0;
    add_call(SB_CALL_ResetFences, 0,
             &(struct sb_operand){SB_OP_RESET_FENCE, 0, 0, fence->handle, 0}, 1);
}

static void wait_for_timeline(struct object *timeline)
{
    struct sb_operand wait = {SB_OP_WAIT_SEMAPHORE, SB_SYNC_READY, 0, timeline->handle,
                              reached_value(timeline)};

    add_call(SB_CALL_WaitSemaphores, await(timeline, wait.value, model.now_ns), &wait, 1);
}

static void wait_for_queue(uint32_t queue)
{
    const struct signal *last = &model.last[queue];

    if (!last->value)
        return;
    add_edge(last->from, model.now_ns);
    add_call(SB_CALL_QueueWaitIdle, last->time_ns,
             &(struct sb_operand){SB_OP_QUEUE, 0, queue + 1, 0, (uint64_t)last->from + 1}, 1);
}

/* The state of a chunk that is dropped goes into the one before it. */
static void next_chunk(void)
{
    struct sb_calibration pair = {(uint64_t)model.now_ns, model.now_ns, model.now_ns, .device = 1};

    if (!model.is_dropping)
        model.file->chunk->written_ns = model.now_ns - 1;
    model.is_dropping = model.drops_chunks && model.sequence && !roll(0, 3);
    if (!model.is_dropping) {
        sideband_add_chunk(model.file, SB_EVENTS, model.sequence, model.now_ns);
        SIDEBAND_ADD(model.file, SB_CALIBRATION, pair, NULL, 0);
    }
    model.sequence++;
}

static void run_program(uint64_t seed, bool drops_chunks)
{
    struct sb_device device = {.time_ns = 1, .device = 1, .timestamp_period_ns = 1};

    model = (struct model){seed, sideband_file_create(), 10 * US, .drops_chunks = drops_chunks};
    SIDEBAND_ADD(model.file, SB_DEVICE, device, "gpu\0\0\0\0", 8);
    for (uint32_t i = 1; i <= QUEUES; i++)
        SIDEBAND_ADD(model.file, SB_QUEUE, ((struct sb_queue){i, i, 1, 0, i, .timestamp_bits = 64}),
                     NULL, 0);
    /* A fence and a semaphore may have the same handle. */
    for (int i = 0; i < 3 * EACH; i++) {
        struct object *object = &model.objects[i / EACH][i % EACH];
        *object = (struct object){.kind = i / EACH, .handle = 1 + i % (2 * EACH)};
        add_object_event(object, SB_OBJECT_CREATED);
    }

    for (int step = 0; step < STEPS; step++) {
        int64_t what = roll(0, 11);
        if (step % 8 == 0)
            next_chunk();
        if (what < 6)
            submit();
        else if (what < 8)
            wait_for_fences();
        else if (what == 8)
            reset_fence(pick(FENCE));
        else if (what == 9)
            wait_for_timeline(pick(TIMELINE));
        else if (what == 10)
            replace(pick((enum kind)roll(FENCE, TIMELINE)));
        else
            wait_for_queue((uint32_t)roll(0, QUEUES - 1));
    }
    model.drops_chunks = false;
    next_chunk();
}

static node node_of(const struct timeline *timeline, slice_id id)
{
    const struct slice *slice = &timeline->slices.items[id];

    return slice->category == CATEGORY_VULKAN
               ? slice->begin_ns
               : (node)timeline_find_arg(timeline, id, "batch")->value;
}

/* Returns how many of the true edges were found. A wrong one must be marked as a guess. */
static size_t check_edges(uint64_t seed, bool allows_guesses)
{
    scratch_begin(NULL);
    run_program(seed, allows_guesses);

    const struct timeline *timeline = &sideband_read(model.file->bytes, model.file->size)->timeline;
    size_t found = 0;

    vec_foreach (edge, &timeline->edges) {
        size_t known = model.edge_count;
        add_edge(node_of(timeline, edge->from), node_of(timeline, edge->to));
        if (model.edge_count > known && !(allows_guesses && edge->inferred))
            fail_test("seed %d: there is no dependency from %lld to %lld", (int)seed,
                      (long long)model.edges[known][0], (long long)model.edges[known][1]);
        found += model.edge_count == known && !edge->inferred;
        model.edge_count = known;
    }
    scratch_end(NULL);
    return found;
}

static void a_whole_capture_gives_every_edge_and_no_other(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(300); seed++) {
        size_t found = check_edges(seed, false);
        if (found != model.edge_count)
            fail_test("seed %d: %zu edges instead of %zu", (int)seed, found, model.edge_count);
    }
}

static void missing_chunks_cost_edges_but_never_make_a_wrong_one(void **state)
{
    double found = 0, all = 0;

    for (uint64_t seed = 0; seed < dice_seed_count(300); seed++) {
        found += (double)check_edges(seed, true);
        all += (double)model.edge_count;
    }
    assert_between(found / all, 0.4, 0.75);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_whole_capture_gives_every_edge_and_no_other),
        TEST(missing_chunks_cost_edges_but_never_make_a_wrong_one),
    };

    return RUN_TESTS(tests, NULL);
}
