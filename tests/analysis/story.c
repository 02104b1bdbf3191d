#include "story.h"

#include "util/alloc.h"
#include "util/time.h"

#define CALL_MS 0.02
#define WAKE_NS 20000

static int64_t to_ns(double ms)
{
    return (int64_t)(ms * NS_PER_MS);
}

static void story_destroy(void *data)
{
    struct story *story = data;

    timeline_finish(&story->timeline);
}

struct story *story_create(enum recorded recorded, const char *name)
{
    struct story *story = scratch_alloc(sizeof(*story));
    struct timeline *timeline = &story->timeline;

    timeline_init(timeline);
    scratch_defer(story_destroy, story);
    story->recorded = recorded;
    story->scope = WHOLE_SCOPE;
    story->frame_end_ns = STORY_START_NS;
    story->main = story_actor(story, "main");
    story->queue = story_queue(story, "graphics");
    timeline->processes.items[1].name = strtab_add(&timeline->strings, name);
    timeline->schedule.has_wakers = recorded == SAW_WAKERS;
    timeline->profile.user_only = recorded == SAW_SWITCHES;
    return story;
}

static struct actor *add_actor(struct story *story, int32_t pid, int32_t tid, const char *name)
{
    struct timeline *timeline = &story->timeline;
    struct actor *actor = scratch_alloc(sizeof(*actor));
    thread_id id = timeline_thread(timeline, pid, tid);

    timeline->threads.items[id].name = strtab_add(&timeline->strings, name);
    *actor = (struct actor){story, id, STORY_START_NS, NS_PER_MS / 2, (uint16_t)id, false};
    return actor;
}

struct actor *story_actor(struct story *story, const char *name)
{
    return add_actor(story, STORY_PID, STORY_PID + (int32_t)story->timeline.threads.count - 1,
                     name);
}

struct actor *story_process(struct story *story, const char *name)
{
    struct timeline *timeline = &story->timeline;
    int32_t pid = STORY_PID + (int32_t)timeline->threads.count - 1;
    process_id id = timeline_process(timeline, pid);

    timeline->processes.items[id].name = strtab_add(&timeline->strings, name);
    return add_actor(story, pid, pid, name);
}

struct queue *story_queue(struct story *story, const char *name)
{
    struct timeline *timeline = &story->timeline;
    struct queue *queue = scratch_alloc(sizeof(*queue));
    track_id batches = timeline_track(timeline, 1, 0, TRACK_FLAT, name);

    queue->tracks = (struct gpu_queue){
        .process = 1,
        .batches = batches,
        .waits = timeline_track(timeline, 1, batches, TRACK_FLAT, "waits"),
        .labels = timeline_track(timeline, 1, batches, TRACK_NESTED, "labels"),
    };
    vec_push(&timeline->graphics.queues, queue->tracks);
    return queue;
}

const struct process_report *story_tell(struct story *story)
{
    story->timeline.schedule.end_ns = story->end_ns;
    profile_sort(&story->timeline.profile);
    schedule_build(&story->timeline.schedule);
    story->analysis = analyse(&story->timeline, story->scope);
    assert_true(story->analysis->report->processes.count > 0);
    return story->analysis->report->processes.items;
}

static stack_id parse_stack(struct timeline *timeline, const char *text)
{
    stack_id stack = 0;

    for (size_t length; *text; text += length + (text[length] != 0)) {
        size_t name_length = strcspn(text, "@;");
        length = strcspn(text, ";");

        string_id file = name_length < length
                             ? strtab_add_sized(&timeline->strings, text + name_length + 1,
                                                length - name_length - 1)
                             : strtab_add(&timeline->strings, "game");
        bool is_inlined = *text == '+';
        struct stack_frame frame = {
            .name =
                strtab_add_sized(&timeline->strings, text + is_inlined, name_length - is_inlined),
            .inline_depth = is_inlined,
            .binary = profile_binary(&timeline->profile, (struct binary){.path = file}),
        };
        frame.kind = memmem(text, name_length, "+0x", 3) ? FRAME_UNNAMED : FRAME_NAMED;
        stack =
            profile_push(&timeline->profile, stack, profile_add_frame(&timeline->profile, frame));
    }
    return stack;
}

static void pass(struct actor *actor, enum thread_state_kind kind, int64_t ns, thread_id waker)
{
    struct story *story = actor->story;
    struct schedule_event event = {actor->now_ns, actor->thread, waker, actor->cpu, (uint8_t)kind};

    if (story->recorded != SAW_NOTHING && (kind != THREAD_RUNNING || !actor->is_running))
        schedule_add_event(&story->timeline.schedule, event);
    actor->is_running = kind == THREAD_RUNNING;
    actor->now_ns += ns;
    story->end_ns = MAX(story->end_ns, actor->now_ns);
}

void act_run(struct actor *actor, double ms, const char *stack)
{
    struct timeline *timeline = &actor->story->timeline;
    struct sample sample = {
        .thread = actor->thread, .stack = parse_stack(timeline, stack), .weight_ns = NS_PER_MS};

    for (; actor->next_sample_ns < to_ns(ms); actor->next_sample_ns += NS_PER_MS) {
        sample.time_ns = actor->now_ns + actor->next_sample_ns;
        if (actor->story->recorded != SAW_NOTHING && sample.stack)
            vec_push(&timeline->profile.samples, sample);
    }
    actor->next_sample_ns -= to_ns(ms);
    pass(actor, THREAD_RUNNING, to_ns(ms), 0);
}

void act_preempted(struct actor *actor, double ms)
{
    pass(actor, THREAD_PREEMPTED, to_ns(ms), 0);
}

void act_sleep(struct actor *actor, double ms, const char *stack, enum sleep_cause cause,
               const char *file)
{
    struct timeline *timeline = &actor->story->timeline;
    struct sleep_stack sleep = {
        .time_ns = actor->now_ns + to_ns(ms) / 2,
        .thread = actor->thread,
        .stack = parse_stack(timeline, stack),
        .sleep = {.file = strtab_add(&timeline->strings, file), .cause = (uint8_t)cause},
    };

    if (actor->story->recorded != SAW_NOTHING)
        vec_push(&timeline->schedule.sleep_stacks, sleep);
    pass(actor, THREAD_ASLEEP, to_ns(ms), 0);
}

void act_woken(struct actor *actor, const struct actor *waker)
{
    if (actor->story->recorded == SAW_WAKERS)
        pass(actor, THREAD_WOKEN, 0, waker->thread);
    actor->now_ns += WAKE_NS;
}

void act_await(struct actor *actor, const struct actor *waker, int64_t time_ns)
{
    if (time_ns <= actor->now_ns)
        return;
    act_sleep(actor, (double)(time_ns - actor->now_ns) / NS_PER_MS,
              "start;await;pthread_cond_wait@libc.so.6", SLEEP_FUTEX, "");
    act_woken(actor, waker);
    act_run(actor, CALL_MS, "start;await");
}

static slice_id add_slice(struct story *story, track_id track, int64_t begin_ns, int64_t end_ns,
                          const char *name, enum category category)
{
    struct slice slice = {begin_ns, end_ns, track, strtab_add(&story->timeline.strings, name),
                          .category = (uint8_t)category};

    return timeline_add_slice(&story->timeline, slice);
}

slice_id act_call(struct actor *actor, double ms, const char *name, enum slice_role role,
                  const char *about)
{
    struct timeline *timeline = &actor->story->timeline;
    int64_t begin_ns = actor->now_ns;

    if (role == ROLE_COMPILE || ms <= CALL_MS) {
        act_run(actor, ms, "main;draw;driver_work@libvulkan_radeon.so");
    } else {
        act_sleep(actor, ms - CALL_MS, "main;draw;ioctl@libc.so.6", SLEEP_DEVICE, "");
        act_run(actor, CALL_MS, "main;draw");
    }

    slice_id call = add_slice(actor->story, timeline_thread_track(timeline, actor->thread),
                              begin_ns, actor->now_ns, name, CATEGORY_VULKAN);
    timeline->slices.items[call].role = (uint8_t)role;
    if (about)
        vec_push(&timeline->compiles, (struct compile){begin_ns, actor->now_ns, actor->thread, call,
                                                       strtab_add(&timeline->strings, about)});
    return call;
}

slice_id act_submit(struct actor *actor, struct queue *queue, double ms, const char *label,
                    slice_id after)
{
    struct story *story = actor->story;
    struct timeline *timeline = &story->timeline;
    slice_id call = act_call(actor, CALL_MS, "vkQueueSubmit", ROLE_NONE, NULL);
    int64_t ready_ns = MAX(actor->now_ns, queue->free_ns);
    int64_t begin_ns = MAX(ready_ns, timeline->slices.items[after].end_ns);

    queue->free_ns = begin_ns + to_ns(ms);
    if (begin_ns > ready_ns)
        add_slice(story, queue->tracks.waits, ready_ns, begin_ns, "semaphore", CATEGORY_GPU_WAIT);
    if (label)
        add_slice(story, queue->tracks.labels, begin_ns, queue->free_ns, label, CATEGORY_GPU_LABEL);

    slice_id batch = add_slice(story, queue->tracks.batches, begin_ns, queue->free_ns,
                               UNNAMED_BATCH, CATEGORY_GPU);
    timeline_add_edge(timeline, (struct edge){call, batch, EDGE_SUBMIT});
    timeline_add_edge(timeline, (struct edge){after, batch, EDGE_RELEASE});
    return batch;
}

void act_wait_fence(struct actor *actor, slice_id batch)
{
    struct timeline *timeline = &actor->story->timeline;
    double ms = (double)MAX(timeline->slices.items[batch].end_ns - actor->now_ns, 0) / NS_PER_MS;

    if (batch) {
        slice_id wait = act_call(actor, ms + CALL_MS, "vkWaitForFences", ROLE_WAIT, NULL);
        timeline_add_edge(timeline, (struct edge){batch, wait, EDGE_WAKE});
    }
}

struct frame *act_present(struct actor *actor, double ms, slice_id batch)
{
    struct story *story = actor->story;
    struct timeline *timeline = &story->timeline;
    slice_id call = act_call(actor, MAX(ms, CALL_MS), "vkQueuePresentKHR", ROLE_SWAPCHAIN, NULL);
    struct slice slice = {story->frame_end_ns, actor->now_ns,
                          .track = timeline_track(timeline, 1, 0, TRACK_FLAT, "Frames")};

    timeline_add_edge(timeline, (struct edge){batch, call, EDGE_RELEASE});
    timeline_add_frame(timeline, slice,
                       (struct frame){.present = call,
                                      .thread = actor->thread,
                                      .number = story->frame_count++,
                                      .follows = true});
    story->frame_end_ns = actor->now_ns;
    return vec_last(&timeline->graphics.frames);
}
