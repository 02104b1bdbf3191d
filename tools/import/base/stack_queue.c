#include "import/base/stack_queue.h"

#include "import/base/stack_builder.h"
#include "util/alloc.h"
#include "util/work_queue.h"

/* Opening a module's files takes long. So a batch with a new module is sent early, as long as that
 * leaves slots for large ones, which let the reader go on meanwhile. */
#define FEWEST_BATCH_CALLS 256
#define MOST_BATCH_CALLS 65536

struct queued_code {
    struct module *module; /* NULL for JIT code */
    union {
        uint64_t offset;
        struct jit_frame jit;
    };
};

struct queued_sample {
    struct sample sample;
    const char *event;
    uint32_t kept, pushed;
    code_number code_count; /* so far */
    uint8_t use;
    bool is_cut;
};

struct batch {
    VEC(struct queued_code) codes;
    VEC(code_number) calls;
    VEC(struct queued_sample) samples;
};

struct call {
    uint32_t frames;
    stack_id stack; /* from the root up to here */
};

/* What the second thread has to itself. */
struct assembler {
    struct stack_builder builder;
    struct jit_frames jit_frames;
    VEC(uint32_t) frames;   /* by code_number, as the builder numbers them */
    VEC(struct call) calls; /* of the last sample */
    stack_id root;
};

struct stack_queue {
    struct assembler *assembler;
    struct modules *modules;
    struct map twins; /* by the id of a caller's module: that of the names' */
    code_number code_count;
    struct batch filling;
    size_t sample_start; /* in its calls */
    bool has_new_module;

    struct work_queue work_queue;
    struct batch batches[WORK_QUEUE_SLOTS];
};

static void name_code(struct assembler *assembler, const struct queued_code *code)
{
    struct stack_builder *builder = &assembler->builder;

    vec_push(&assembler->frames,
             code->module ? stack_builder_add_address(
                                builder, (struct code_address){code->module, code->offset, 0})
                          : jit_frames_get(&assembler->jit_frames, &code->jit));
}

static stack_id build_root(struct timeline *timeline, const struct queued_sample *queued)
{
    stack_id root = queued->event ? stack_builder_event(timeline, queued->event) : 0;

    return queued->is_cut ? stack_builder_cut(timeline, root) : root;
}

static stack_id build_stack(struct assembler *assembler, stack_id root,
                            const struct queued_sample *queued, const code_number *pushed)
{
    struct stack_builder *builder = &assembler->builder;
    /* Once the builder's limit is reached, the kept calls may lack inlined functions. */
    size_t built = root == assembler->root && builder->nodes_left ? queued->kept : 0;
    stack_id stack = built ? assembler->calls.items[built - 1].stack : root;

    assembler->root = root;
    assembler->calls.count = queued->kept;
    for (size_t i = 0; i < queued->pushed; i++)
        vec_push(&assembler->calls, (struct call){assembler->frames.items[pushed[i]], 0});
    stack_builder_allow(builder, assembler->calls.count);
    for (; built < assembler->calls.count; built++) {
        struct call *call = &assembler->calls.items[built];
        stack = call->stack = stack_builder_push_frames(builder, stack, call->frames);
    }
    return stack;
}

static void store_sample(struct timeline *timeline, struct sample sample, enum sample_use use)
{
    struct profile *profile = &timeline->profile;

    if (use == SAMPLE_OF_TIME)
        vec_push(&profile->samples, sample);
    else if (use == SAMPLE_OF_EVENT)
        vec_push(&profile->other_samples, sample);
    else if (use == SAMPLE_UNREAD)
        vec_push(&profile->unread_samples, sample);
    else
        vec_push(&timeline->schedule.sleep_stacks,
                 (struct sleep_stack){sample.time_ns, sample.thread, sample.stack, {0}});
}

static void handle_batch(void *user, size_t slot)
{
    const struct stack_queue *queue = user;
    struct assembler *assembler = queue->assembler;
    const struct batch *batch = &queue->batches[slot];
    size_t next_code = 0, next_call = 0;

    vec_foreach (queued, &batch->samples) {
        struct sample sample = queued->sample;
        stack_id root = build_root(assembler->builder.timeline, queued);

        while (assembler->frames.count < queued->code_count)
            name_code(assembler, &batch->codes.items[next_code++]);
        sample.stack = build_stack(assembler, root, queued, batch->calls.items + next_call);
        store_sample(assembler->builder.timeline, sample, queued->use);
        next_call += queued->pushed;
    }
}

/* Puts what was gathered into the free slot, and goes on in the memory that the slot had. */
static void fill_slot(struct stack_queue *queue)
{
    struct batch *slot = &queue->batches[work_queue_slot(&queue->work_queue)], spent = *slot;

    *slot = queue->filling;
    spent.codes.count = spent.calls.count = spent.samples.count = 0;
    queue->filling = spent;
}

static void batch_finish(struct batch *batch)
{
    vec_finish(&batch->codes);
    vec_finish(&batch->calls);
    vec_finish(&batch->samples);
}

struct stack_queue *stack_queue_create(struct timeline *timeline, struct names *names)
{
    struct stack_queue *queue = xcalloc(1, sizeof(*queue));

    queue->assembler = xcalloc(1, sizeof(*queue->assembler));
    queue->modules = &names->modules;
    stack_builder_init(&queue->assembler->builder, timeline, names);
    jit_frames_init(&queue->assembler->jit_frames, timeline);
    work_queue_init(&queue->work_queue, handle_batch, queue);
    return queue;
}

void stack_queue_destroy(struct stack_queue *queue)
{
    struct assembler *assembler = queue->assembler;

    fill_slot(queue);
    work_queue_flush(&queue->work_queue);
    work_queue_finish(&queue->work_queue);

    stack_builder_finish(&assembler->builder);
    jit_frames_finish(&assembler->jit_frames);
    vec_finish(&assembler->frames);
    vec_finish(&assembler->calls);
    free(assembler);
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        batch_finish(&queue->batches[i]);
    batch_finish(&queue->filling);
    map_finish(&queue->twins);
    free(queue);
}

/* Naming uses the modules that it is given, and never the list that this adds to. */
static struct module *twin_of(struct stack_queue *queue, const struct module *module)
{
    uint32_t id = map_get(&queue->twins, module->id, 0);

    if (!id) {
        map_put(&queue->twins, module->id, 0, id = modules_add_twin(queue->modules, module)->id);
        queue->has_new_module = true;
    }
    return queue->modules->all.items[id - 1];
}

code_number stack_queue_add_address(struct stack_queue *queue, const struct module *module,
                                    uint64_t offset)
{
    vec_push(&queue->filling.codes,
             (struct queued_code){.module = twin_of(queue, module), .offset = offset});
    return queue->code_count++;
}

code_number stack_queue_add_jit(struct stack_queue *queue, struct jit_frame frame)
{
    vec_push(&queue->filling.codes, (struct queued_code){.jit = frame});
    return queue->code_count++;
}

void stack_queue_push(struct stack_queue *queue, code_number code)
{
    vec_push(&queue->filling.calls, code);
}

static bool is_due(struct stack_queue *queue)
{
    size_t size = queue->filling.calls.count + queue->filling.samples.count;

    return size >= MOST_BATCH_CALLS ||
           (size >= FEWEST_BATCH_CALLS && queue->has_new_module &&
            work_queue_backlog(&queue->work_queue) < WORK_QUEUE_SLOTS / 2);
}

void stack_queue_add_sample(struct stack_queue *queue, struct sample sample, enum sample_use use,
                            struct stack_root root, size_t kept)
{
    struct batch *batch = &queue->filling;
    size_t pushed = batch->calls.count - queue->sample_start;

    vec_push(&batch->samples,
             (struct queued_sample){sample, root.event, (uint32_t)kept, (uint32_t)pushed,
                                    queue->code_count, (uint8_t)use, root.is_cut});
    if (is_due(queue)) {
        fill_slot(queue);
        work_queue_send(&queue->work_queue);
        queue->has_new_module = false;
    }
    queue->sample_start = batch->calls.count;
}
