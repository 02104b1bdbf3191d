/* Calls the real ittapi, and never Vulkan. */
#include "programs/common/gpu.h"

#include <errno.h>
#include <ittnotify.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME __itt_string_handle_create
#define THREADS 8

/* ittapi makes these two itself, before it has loaded the collector. */
static __itt_domain *domain;
static __itt_counter early_counter;

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, NAME(name));
}

static void end(void)
{
    __itt_task_end(domain);
}

static void task(const char *name)
{
    begin(name);
    end();
}

static __itt_id id_of(int number)
{
    return __itt_id_make(&domain, number);
}

static void *finish_overlapped(void *unused)
{
    __itt_thread_set_name("a name longer than the kernel's");
    task("on another thread");
    __itt_task_end_overlapped(domain, id_of(1));
    return NULL;
}

static void on_thread(void *(*function)(void *))
{
    pthread_t thread;

    REQUIRE(!pthread_create(&thread, NULL, function, NULL) && !pthread_join(thread, NULL));
}

static void tasks(void)
{
    /* Loads the collector, which is up to ittapi, but does not start it. */
    __itt_get_timestamp();
    errno = EDOM;
    begin("outer");
    REQUIRE(errno == EDOM);
    printf("inside %llu\n", (unsigned long long)now_ns());

    __itt_domain *late = __itt_domain_create("late");
    REQUIRE(late == (__itt_domain_create("late")) && (NAME("x")) == (NAME("x")));
    __itt_task_begin(late, __itt_null, __itt_null, NAME("inner"));
    __itt_marker(late, __itt_null, NAME("marker"), __itt_scope_task);
    __itt_task_end(late);
    late->flags = 0;
    __itt_task_begin(late, __itt_null, __itt_null, NAME("disabled"));
    __itt_task_end(late);
    end();
    end();
    __itt_marker(domain, __itt_null, NAME("global marker"), __itt_scope_global);
}

static void spans(void)
{
    __itt_event event = __itt_event_create("event, cut", 5), mark = __itt_event_create("mark", 4);

    __itt_task_begin_overlapped(domain, id_of(1), __itt_null, NAME("first"));
    __itt_task_begin_overlapped(domain, id_of(2), __itt_null, NAME("second"));
    __itt_metadata_str_add(domain, id_of(1), NAME("file"), "level.pak", 0);
    on_thread(finish_overlapped);
    __itt_region_begin(domain, id_of(2), __itt_null, NAME("region"));
    __itt_task_end_overlapped(domain, id_of(2));
    __itt_region_end(domain, id_of(2));
    __itt_event_start(event);
    __itt_event_end(event);
    __itt_event_start(mark);
}

static void frames(void)
{
    for (int i = 0; i < 5; i++) {
        __itt_frame_begin_v3(domain, NULL);
        sleep_ms(i == 3 ? 30 : 1);
        __itt_frame_begin_v3(domain, NULL);
        __itt_frame_end_v3(domain, NULL);
    }

    __itt_timestamp now = __itt_get_timestamp();
    __itt_frame_submit_v3(__itt_domain_create("past"), NULL, now - 3000, now - 1000);
    __itt_frame_submit_v3(__itt_domain_create("main$omp$parallel:2@a.c:1"), NULL, now, now + 1);
}

static void values(void)
{
    __itt_counter load = __itt_counter_create_typed("load", NULL, __itt_metadata_float);

    __itt_counter_inc(early_counter);
    __itt_counter_inc_delta(__itt_counter_create("jobs", "game"), 10);
    __itt_counter_dec(early_counter);
    __itt_counter_set_value(early_counter, &(uint64_t){2});
    __itt_counter_dec_delta_v3(domain, NAME("jobs"), 5);
    __itt_counter_set_value(load, &(float){0.5f});

    begin("described");
    __itt_metadata_add(domain, __itt_null, NAME("depth"), __itt_metadata_s16, 1, &(short){-3});
    __itt_metadata_add(domain, __itt_null, NAME("place"), __itt_metadata_double, 2,
                       ((double[]){1.5, -2}));
    __itt_metadata_str_add(domain, __itt_null, NAME("text"), "ab\"cdef", 4);
    __itt_formatted_metadata_add(domain, NAME("%s=%d"), "n", 7);
    __itt_metadata_str_add_with_scope(domain, __itt_scope_global, NAME("build"), "r12", 3);
    end();
}

static void describe_clock(__itt_clock_info *info, void *unused)
{
    *info = (__itt_clock_info){.clock_freq = 1000, .clock_base = 500};
}

static void own_clock(void)
{
    __itt_clock_domain *clock = __itt_clock_domain_create(describe_clock, NULL);

    printf("created %llu\n", (unsigned long long)now_ns());
    __itt_task_begin_ex(domain, clock, 1500, __itt_null, __itt_null, NAME("later"));
    __itt_task_end_ex(domain, clock, 1750);
}

static void *ignored(void *unused)
{
    __itt_thread_ignore();
    task("ignored");
    return NULL;
}

static void pauses(void)
{
    begin("across");
    begin("ends in the pause");
    __itt_pause();
    end();
    task("paused");
    __itt_counter_inc(early_counter);
    begin("begins in the pause");
    __itt_resume();
    __itt_metadata_str_add(domain, __itt_null, NAME("stray"), "x", 1);
    task("resumed");
    end();
    end();
    __itt_counter_inc(early_counter);
    on_thread(ignored);
    __itt_detach();
    __itt_resume();
    task("detached");
}

static void freeze(void)
{
    begin("frozen");
    puts("frozen");
    fflush(stdout);
    pause();
}

static void forks(void)
{
    int status;

    begin("both");
    pid_t child = fork_when_quiet();
    task("both");
    end();
    REQUIRE(!child || (waitpid(child, &status, 0) == child && !status));
}

static void silent(void)
{
    __itt_sync_create(&domain, "lock", "lock", 0);
    REQUIRE(__itt_get_collection_state() == __itt_collection_init_successful);
}

static void *work(void *unused)
{
    char name[16];

    for (int i = 0; i < 1000; i++) {
        snprintf(name, sizeof(name), "job %d", i);
        begin(name);
        task("step");
        __itt_counter_inc(early_counter);
        end();
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];

    /* ittapi's own first call is not free of races. */
    __itt_thread_set_name("main");
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!pthread_create(&all[i], NULL, work, NULL));
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void vulkan(void)
{
    struct gpu gpu;

    task("start");
    sleep_ms(1100);
    gpu_init(&gpu, NULL);
    begin("draw");
    gpu_run(&gpu, &gpu.queues[0], 1, 1);
    end();
    gpu_finish(&gpu);
}

/* Frame 100 is slow. */
static void hitch(void)
{
    for (int frame = 0; frame < 140; frame++) {
        __itt_frame_begin_v3(domain, NULL);
        begin(frame == 100 ? "load level" : "simulate");
        sleep_ms(frame == 100 ? 500 : 20);
        end();
        __itt_frame_end_v3(domain, NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"tasks", tasks},   {"hitch", hitch},         {"spans", spans},     {"frames", frames},
        {"values", values}, {"own-clock", own_clock}, {"pauses", pauses},   {"freeze", freeze},
        {"forks", forks},   {"silent", silent},       {"threads", threads}, {"vulkan", vulkan},
    };

    domain = __itt_domain_create("game");
    early_counter = __itt_counter_create("jobs", "game");
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
