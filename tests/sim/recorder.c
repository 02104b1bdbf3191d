#include "recorder.h"

#include "chance.h"
#include "timeline/compile_frames.h"
#include "timeline/machine.h"

#define GAME_PID 4000
#define RIVAL_NAME "cc1plus"
#define MIN_SLEEP_NS NS_PER_MS
#define LONGEST_USUAL_NS (100 * NS_PER_MS)
#define MEMORY_NS (200 * NS_PER_MS)
#define MANY_THREADS INT32_MAX
#define RESTLESS_SLEEPS 2
#define RESTLESS_INTERVAL_NS (16 * NS_PER_MS)
#define FAST_PERIOD_NS 200000

void recorder_finish(struct recorder *recorder)
{
    vec_finish(&recorder->threads);
    map_finish(&recorder->stack_threads);
}

static bool is_lost(const struct recorder *recorder, int64_t time_ns)
{
    return time_ns >= recorder->loss.begin_ns && time_ns < recorder->loss.end_ns;
}

static void add_event(struct recorder *recorder, struct schedule_event event)
{
    if (event.thread && !(recorder->loses_switches && is_lost(recorder, event.time_ns)))
        schedule_add_event(&recorder->timeline->schedule, event);
}

thread_id recorder_add_thread(struct recorder *recorder, const char *name, thread_id parent,
                              int64_t now_ns)
{
    struct timeline *timeline = recorder->timeline;
    thread_id id =
        timeline_thread(timeline, GAME_PID, GAME_PID + (int32_t)timeline->threads.count - 1);
    struct recorded_thread thread = {
        .next_sample_ns =
            now_ns < recorder->fast_timer_until_ns ? FAST_PERIOD_NS : recorder->sample_period_ns,
    };

    timeline->threads.items[id].name = strtab_add(&timeline->strings, name);
    while (recorder->threads.count <= id)
        vec_push(&recorder->threads, thread);
    /* A fork names the parent for any user. */
    add_event(recorder, (struct schedule_event){now_ns, id, parent, .kind = THREAD_WOKEN});
    return id;
}

/* The fast timer runs while threads too short for a sample take 1% of a CPU. */
static void count_short_thread(struct recorder *recorder, int64_t cpu_ns, int64_t now_ns)
{
    if (now_ns - recorder->short_threads_since_ns > NS_PER_S) {
        recorder->short_threads_since_ns = now_ns;
        recorder->short_threads_ns = 0;
    }
    recorder->short_threads_ns += cpu_ns;
    if (recorder->short_threads_ns >= NS_PER_S / 100)
        recorder->fast_timer_until_ns = now_ns + NS_PER_S;
}

void recorder_switch(struct recorder *recorder, struct schedule_event event)
{
    int64_t cpu_ns = recorder->threads.items[event.thread].cpu_ns;

    add_event(recorder, event);
    if (event.thread && event.kind == THREAD_EXITED && cpu_ns < recorder->sample_period_ns)
        count_short_thread(recorder, cpu_ns, event.time_ns);
}

void recorder_sleep(struct recorder *recorder, struct schedule_event event, struct sleep_site site)
{
    struct recorded_thread *thread = &recorder->threads.items[event.thread];

    add_event(recorder, event);
    thread->asleep_ns = event.thread ? event.time_ns : 0;
    thread->site = site;
    thread->was_read = false;
    thread->recent_sleeps++;
}

void recorder_wake(struct recorder *recorder, thread_id thread, thread_id waker, int64_t now_ns)
{
    struct recorded_thread *woken = &recorder->threads.items[thread];
    int64_t slept_ns = woken->asleep_ns ? now_ns - woken->asleep_ns : 0;
    int64_t usual_ns = woken->usual_sleep_ns;

    woken->usual_sleep_ns =
        slept_ns > usual_ns ? MIN(slept_ns, MIN(usual_ns * 3 / 2 + MIN_SLEEP_NS, LONGEST_USUAL_NS))
                            : usual_ns - (usual_ns - slept_ns) * slept_ns / MEMORY_NS;
    woken->asleep_ns = 0;
    if (recorder->timeline->schedule.has_wakers)
        add_event(recorder, (struct schedule_event){now_ns, thread, waker, .kind = THREAD_WOKEN});
}

void recorder_run(struct recorder *recorder, thread_id id, uint16_t cpu, struct span span,
                  struct code code)
{
    struct recorded_thread *thread = &recorder->threads.items[id];
    int64_t offset_ns = span.begin_ns - thread->cpu_ns;

    thread->cpu_ns += span.end_ns - span.begin_ns;
    while (id && thread->next_sample_ns < thread->cpu_ns) {
        bool is_fast = thread->next_sample_ns < recorder->sample_period_ns;
        int64_t period_ns = is_fast ? FAST_PERIOD_NS : recorder->sample_period_ns;
        struct sample sample = {offset_ns + thread->next_sample_ns, id,
                                .weight_ns = (uint32_t)period_ns, .cpu = cpu};

        thread->next_sample_ns += period_ns + dice_roll(&recorder->dice, 0, 2000);
        if (!code.stack || is_lost(recorder, sample.time_ns))
            continue;
        sample.stack = stacks_draw_leaf(recorder->stacks, code.stack, code.leaves, &recorder->dice);
        if (sample.stack)
            vec_push(&recorder->timeline->profile.samples, sample);
    }
}

void recorder_read_total(struct recorder *recorder, thread_id thread, const char *name,
                         int64_t now_ns, double growth)
{
    const char *unit = strstr(name, "bytes") ? "bytes" : "";
    struct counter *total =
        timeline_owned_counter(recorder->timeline, 0, thread, name, unit, COUNTER_TOTAL);

    counter_add(total, now_ns, counter_at(total, now_ns) + growth);
}

void recorder_read_machine(struct recorder *recorder, int64_t now_ns, int64_t foreign_ns,
                           int64_t pressure_ns)
{
    counter_add(timeline_owned_counter(recorder->timeline, 0, 0, MACHINE_CPU_TIME_OF RIVAL_NAME,
                                       "ns", COUNTER_TOTAL),
                now_ns, (double)foreign_ns);
    counter_add(
        timeline_owned_counter(recorder->timeline, 0, 0, MACHINE_CPU_PRESSURE, "ns", COUNTER_TOTAL),
        now_ns, (double)pressure_ns);
}

static void read_sleep(struct recorder *recorder, struct recorded_thread *thread, int64_t now_ns)
{
    struct sleep_stack sleep = {now_ns, (thread_id)(thread - recorder->threads.items),
                                thread->site.stack, thread->site.detail};

    if (!thread->asleep_ns || thread->was_read)
        return;
    thread->was_read = true;

    uint32_t known = map_get(&recorder->stack_threads, sleep.stack, 0);
    bool is_shared = known && known != sleep.thread;
    bool is_io = sleep.sleep.cause == SLEEP_FILE || sleep.sleep.cause == SLEEP_PAGE_FAULT;

    map_put(&recorder->stack_threads, sleep.stack, 0, is_shared ? MANY_THREADS : sleep.thread);
    thread->is_worker = is_shared && !is_io && !thread->site.owner;
    if (!is_io)
        thread->next_chance_ns = now_ns + RESTLESS_INTERVAL_NS;
    if (thread->site.owner)
        sleep.sleep.owner = *thread->site.owner;
    vec_push(&recorder->timeline->schedule.sleep_stacks, sleep);
}

static void read_one_restless(struct recorder *recorder, int64_t now_ns)
{
    for (size_t i = 0; i < recorder->threads.count; i++) {
        recorder->restless_turn = (recorder->restless_turn + 1) % recorder->threads.count;
        struct recorded_thread *thread = &recorder->threads.items[recorder->restless_turn];
        if (thread->recent_sleeps >= RESTLESS_SLEEPS && now_ns >= thread->next_chance_ns) {
            read_sleep(recorder, thread, now_ns);
            return;
        }
    }
}

static bool is_due(const struct recorded_thread *thread, int64_t now_ns)
{
    return thread->asleep_ns && !thread->was_read && now_ns - thread->asleep_ns >= MIN_SLEEP_NS;
}

static void read_some_workers(struct recorder *recorder, int64_t now_ns)
{
    size_t at = recorder->worker_turn, count = recorder->worker_readings;

    for (size_t left = recorder->threads.count; left && count; left--) {
        at = (at + 1) % recorder->threads.count;
        if (is_due(&recorder->threads.items[at], now_ns)) {
            read_sleep(recorder, &recorder->threads.items[at], now_ns);
            recorder->worker_turn = at;
            count--;
        }
    }
}

/* The ring of samples overflows more often than that of switches. */
static void lose_events(struct recorder *recorder, int64_t now_ns)
{
    int64_t end_ns = now_ns + (int64_t)(chance_scale(&recorder->dice, 2, 30) * NS_PER_MS);

    recorder->loss = (struct span){now_ns, end_ns};
    recorder->loses_switches = chance_of(&recorder->dice, 0.4);
    timeline_add_loss(recorder->timeline, 0, now_ns, end_ns, 0, "a ring was full");
    if (recorder->loses_switches)
        vec_push(&recorder->timeline->schedule.gaps, (struct schedule_gap){now_ns, end_ns});
}

void recorder_tick(struct recorder *recorder, int64_t now_ns)
{
    if (is_lost(recorder, now_ns))
        return;
    read_one_restless(recorder, now_ns);
    vec_foreach (thread, &recorder->threads) {
        thread->recent_sleeps = 0;
        if (is_due(thread, now_ns) &&
            (!thread->is_worker || now_ns - thread->asleep_ns >= thread->usual_sleep_ns * 5 / 4))
            read_sleep(recorder, thread, now_ns);
    }
    read_some_workers(recorder, now_ns);
    if (chance_of(&recorder->dice, recorder->losses_per_s * RECORDER_TICK_NS / NS_PER_S))
        lose_events(recorder, now_ns);
}

void recorder_stop(struct recorder *recorder, int64_t now_ns)
{
    struct timeline *timeline = recorder->timeline;

    timeline->processes.items[1].name = strtab_add(&timeline->strings, GAME_NAME);
    timeline->profile.user_only = true;
    timeline->schedule.end_ns = now_ns;
    schedule_build(&timeline->schedule);
    profile_sort(&timeline->profile);
    compile_frames_insert(timeline);
}
