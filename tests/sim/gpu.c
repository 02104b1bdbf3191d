#include "gpu.h"

#include "chance.h"

#define SUBMIT_LATENCY_MS 0.06

static bool has_vsync(const struct engine *engine)
{
    return engine->pacing == PACING_ACQUIRE || engine->pacing == PACING_PRESENT;
}

static void refresh(void *object, uint64_t unused)
{
    struct gpu *gpu = object;

    (void)unused;
    if (gpu->displayed.value < MIN(gpu->presented, gpu->finished.value)) {
        vec_push(&gpu->display_times, gpu->machine->now_ns);
        event_count_add(&gpu->displayed, NULL);
    }
    events_add(
        &gpu->machine->events,
        (struct event){gpu->machine->now_ns + ms_to_ns(gpu->engine->period_ms), refresh, gpu});
}

void gpu_start(struct gpu *gpu, const struct engine *engine, struct machine *machine)
{
    struct timeline *timeline = machine->recorder->timeline;
    track_id batches = timeline_track(timeline, 1, 0, TRACK_FLAT, "graphics");

    *gpu = (struct gpu){engine, machine, timeline, .frame_end_ns = machine->now_ns};
    gpu->queue = (struct gpu_queue){
        .process = 1,
        .batches = batches,
        .waits = timeline_track(timeline, 1, batches, TRACK_FLAT, "waits"),
        .labels = timeline_track(timeline, 1, batches, TRACK_NESTED, "labels"),
    };
    vec_push(&timeline->graphics.queues, gpu->queue);
    if (has_vsync(engine))
        refresh(gpu, 0);
}

void gpu_stop(struct gpu *gpu)
{
    vec_foreach (frame, &gpu->timeline->graphics.frames) {
        if (gpu->engine->has_display_times && frame->number < gpu->display_times.count)
            frame->displayed_ns = gpu->display_times.items[frame->number];
    }
}

void gpu_finish(struct gpu *gpu)
{
    vec_finish(&gpu->display_times);
    vec_finish(&gpu->work);
    vec_finish(&gpu->batches);
    wait_queue_finish(&gpu->finished.waiters);
    wait_queue_finish(&gpu->displayed.waiters);
}

static slice_id add_slice(struct gpu *gpu, struct slice slice, const char *name)
{
    slice.name = strtab_add(&gpu->timeline->strings, name);
    return timeline_add_slice(gpu->timeline, slice);
}

static void begin_call(struct actor *actor, const struct op *op)
{
    (void)op;
    actor->call_begin_ns = actor->machine->now_ns;
}

/* Returns the stack inside the driver. */
static stack_id then_enter(struct actor *actor, stack_id stack, const char *calls, double ms)
{
    stack = actor_call(actor, stack, calls);
    actor_then(actor, (struct op){begin_call});
    then_run(actor, ms * chance_noise(&actor->machine->dice, 0.2), stack, LEAVES_NONE);
    return stack;
}

static slice_id end_call(struct gpu *gpu, struct actor *actor, const char *name,
                         enum slice_role role)
{
    struct slice slice = {actor->call_begin_ns, gpu->machine->now_ns,
                          timeline_thread_track(gpu->timeline, actor->id), .role = (uint8_t)role,
                          .category = CATEGORY_VULKAN};

    return add_slice(gpu, slice, name);
}

static void end_plain_call(struct actor *actor, const struct op *op)
{
    end_call(op->object, actor, op->text, op->style);
}

static void then_leave(struct actor *actor, struct gpu *gpu, const char *name, enum slice_role role)
{
    actor_then(actor, (struct op){end_plain_call, .object = gpu, .text = name, .style = role});
}

static void end_fence_wait(struct actor *actor, const struct op *op)
{
    struct gpu *gpu = op->object;
    slice_id call = end_call(gpu, actor, "vkWaitForFences", ROLE_WAIT);

    timeline_add_edge(gpu->timeline, (struct edge){gpu->batches.items[op->value], call, EDGE_WAKE});
}

/* One image is on the display, until the next takes its place. */
static void then_await_image(struct actor *actor, struct gpu *gpu, int64_t frame, stack_id stack)
{
    int64_t images = MAX(gpu->engine->in_flight, 2) + 1;

    if (frame >= images)
        then_await(actor, &gpu->displayed, frame - images + 2, stack, WAIT_GPU);
}

void then_begin_frame(struct actor *actor, struct gpu *gpu, int64_t frame, stack_id stack)
{
    int64_t reused = frame - gpu->engine->in_flight;

    if (reused >= 0) {
        stack_id inside = then_enter(actor, stack, "qprof_WaitForFences@q;fences@r", 0.003);
        then_await(actor, &gpu->finished, reused + 1, inside, WAIT_GPU);
        actor_then(actor, (struct op){end_fence_wait, .object = gpu, .value = reused});
    }
    stack = then_enter(actor, stack, "qprof_AcquireNextImageKHR@q;acquire@r", 0.01);
    if (gpu->engine->pacing == PACING_ACQUIRE)
        then_await_image(actor, gpu, frame, stack);
    then_leave(actor, gpu, "vkAcquireNextImageKHR", ROLE_SWAPCHAIN);
}

static void finish_batch(void *object, uint64_t unused)
{
    (void)unused;
    event_count_add(&((struct gpu *)object)->finished, NULL);
}

static void end_submit(struct actor *actor, const struct op *op)
{
    struct gpu *gpu = op->object;
    const struct gpu_work *work = &gpu->work.items[op->value];
    slice_id call = end_call(gpu, actor, "vkQueueSubmit", ROLE_NONE);
    double latency_ms = SUBMIT_LATENCY_MS * chance_noise(&gpu->machine->dice, 0.3);
    int64_t begin_ns = MAX(gpu->machine->now_ns + ms_to_ns(latency_ms), gpu->free_ns + 2000);

    gpu->free_ns = begin_ns;
    for (unsigned i = 0; i < work->label_count; i++) {
        if (gpu->machine->without && !strcmp(work->labels[i].name, gpu->machine->without))
            continue;

        struct slice label = {gpu->free_ns, gpu->free_ns + ms_to_ns(work->labels[i].ms),
                              gpu->queue.labels, .category = CATEGORY_GPU_LABEL};
        add_slice(gpu, label, work->labels[i].name);
        gpu->free_ns = label.end_ns;
    }
    gpu->busy_ns += gpu->free_ns - begin_ns;

    slice_id batch = add_slice(
        gpu, (struct slice){begin_ns, gpu->free_ns, gpu->queue.batches, .category = CATEGORY_GPU},
        UNNAMED_BATCH);
    vec_push(&gpu->batches, batch);
    timeline_add_edge(gpu->timeline, (struct edge){call, batch, EDGE_SUBMIT});
    events_add(&gpu->machine->events, (struct event){gpu->free_ns, finish_batch, gpu});
}

static void queue_image(struct actor *actor, const struct op *op)
{
    (void)actor;
    ((struct gpu *)op->object)->presented++;
}

/* A present that returns before its image is drawn has a second slice, on the queue. */
static void end_present(struct actor *actor, const struct op *op)
{
    struct gpu *gpu = op->object;
    struct timeline *timeline = gpu->timeline;
    slice_id call = end_call(gpu, actor, "vkQueuePresentKHR", ROLE_SWAPCHAIN), target = call;
    slice_id batch = gpu->batches.items[op->value];
    int64_t drawn_ns = timeline->slices.items[batch].end_ns, now_ns = gpu->machine->now_ns;

    if (drawn_ns > now_ns) {
        target =
            add_slice(gpu,
                      (struct slice){drawn_ns, drawn_ns, gpu->queue.batches, .role = ROLE_SWAPCHAIN,
                                     .category = CATEGORY_GPU_SYNC, .flags = SLICE_INFERRED},
                      "present");
        timeline_add_edge(timeline, (struct edge){call, target, EDGE_SUBMIT});
    }
    timeline_add_edge(timeline, (struct edge){batch, target, EDGE_RELEASE});
    timeline_add_frame(timeline,
                       (struct slice){gpu->frame_end_ns, now_ns,
                                      timeline_track(timeline, 1, 0, TRACK_FLAT, "Frames")},
                       (struct frame){.present = call,
                                      .thread = actor->id,
                                      .number = (uint64_t)op->value,
                                      .follows = op->value > 0});
    timeline_add_text_arg(timeline, "present_mode", has_vsync(gpu->engine) ? "FIFO" : "IMMEDIATE");
    gpu->frame_end_ns = now_ns;
}

void then_submit_and_present(struct actor *actor, struct gpu *gpu, int64_t frame, stack_id stack)
{
    then_enter(actor, stack, "qprof_QueueSubmit@q;submit@r", 0.02);
    then_run_in_kernel(actor, 0.04);
    actor_then(actor, (struct op){end_submit, .object = gpu, .value = frame});
    stack = then_enter(actor, stack, "qprof_QueuePresentKHR@q;present@r", 0.05);
    actor_then(actor, (struct op){queue_image, .object = gpu});
    if (gpu->engine->pacing == PACING_PRESENT)
        then_await_image(actor, gpu, frame + 1, stack);
    actor_then(actor, (struct op){end_present, .object = gpu, .value = frame});
}

static void end_compile(struct actor *actor, const struct op *op)
{
    struct gpu *gpu = op->object;
    slice_id call = end_call(gpu, actor, "vkCreateGraphicsPipelines", ROLE_COMPILE);

    timeline_add_text_arg(gpu->timeline, "name", op->text);
    vec_push(&gpu->timeline->compiles,
             (struct compile){actor->call_begin_ns, gpu->machine->now_ns, actor->id, call,
                              strtab_add(&gpu->timeline->strings, op->text)});
}

void then_compile(struct actor *actor, struct gpu *gpu, double ms, const char *pipeline,
                  stack_id stack)
{
    stack = then_enter(actor, stack, "qprof_CreateGraphicsPipelines@q;pipelines@r", 0.01);
    then_run(actor, ms, stack, LEAVES_DRIVER);
    actor_then(actor, (struct op){end_compile, .object = gpu, .text = pipeline});
}

void then_wait_for_driver(struct actor *actor, struct gpu *gpu, double ms, stack_id stack)
{
    stack = then_enter(actor, stack, "qprof_WaitSemaphores@q;semaphores@r", 0.003);
    if (ms > 0)
        then_sleep(actor, ms, stack, WAIT_GPU);
    then_leave(actor, gpu, "vkWaitSemaphores", ROLE_EXTERNAL_WAIT);
}
