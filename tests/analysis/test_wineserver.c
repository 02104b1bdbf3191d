/* wineserver answers every thread, so a path that goes into it can come out on the wrong one. */
#include "game.h"
#include "util/time.h"

#define INFLATE "main;update;load;inflate_fast"
#define COMPILE_MS 40

static void sleep_until(struct actor *actor, int64_t time_ns, const char *stack)
{
    act_sleep(actor, (double)(time_ns - actor->now_ns) / NS_PER_MS, stack,
              *stack ? SLEEP_PIPE : SLEEP_UNKNOWN, "");
}

/* A thread that nobody waits for, whose compile ends at `end_ns`. */
static struct actor *compile_until(struct game *game, int64_t end_ns)
{
    struct actor *compiler = story_actor(game->story, "compiler");

    compiler->now_ns = end_ns - COMPILE_MS * NS_PER_MS;
    act_call(compiler, COMPILE_MS, "vkCreateGraphicsPipelines", ROLE_COMPILE, "unused");
    return compiler;
}

static struct actor *serve_at(struct game *game, int64_t time_ns, const struct actor *asker)
{
    struct actor *server = story_process(game->story, "wineserver64");

    server->now_ns = time_ns - 20 * NS_PER_MS;
    act_run(server, 0.02, "main_loop");
    sleep_until(server, time_ns, "main_loop;epoll_wait@libc.so.6");
    act_woken(server, asker);
    act_run(server, 0.02, "main_loop");
    return server;
}

/* The compiler's own request is the one that wakes the server. Nobody reads main's sleep. */
static void ask_beside_compiler(struct game *game, int64_t delay_ns)
{
    struct actor *compiler = compile_until(game, game->main->now_ns + delay_ns);
    struct actor *server = serve_at(game, compiler->now_ns, compiler);

    sleep_until(game->main, server->now_ns, "");
    act_woken(game->main, server);
    act_run(game->main, 50, INFLATE);
    act_sleep(compiler, 500, "", SLEEP_TIMER, "");
    act_sleep(server, 500, "", SLEEP_TIMER, "");
}

static void get_prompt_answer(struct game *game)
{
    act_run(game->main, COMPILE_MS, INFLATE);
    act_preempted(game->main, 0.1);
    act_run(game->main, 0.1, INFLATE);
    ask_beside_compiler(game, 20000);
}

static void get_late_answer(struct game *game)
{
    act_run(game->main, COMPILE_MS, INFLATE);
    ask_beside_compiler(game, 4 * NS_PER_MS);
}

static const struct hitch *hitch_of(enum recorded recorded, void (*stutter)(struct game *game))
{
    const struct process_report *process = game_report(
        (struct game){.recorded = recorded, .cpu_ms = 6, .gpu_ms = 3, .stutter = stutter});

    assert_int_equal(process->hitches.count, 1);
    return process->hitches.items;
}

static void a_short_request_does_not_wait_for_other_clients(void **state)
{
    assert_between(hitch_of(SAW_WAKERS, get_prompt_answer)->shares[CAUSE_CPU], 0.99, 1);
}

static void nor_does_a_long_one_in_the_middle_of_work(void **state)
{
    assert_between(hitch_of(SAW_WAKERS, get_late_answer)->shares[CAUSE_CPU], 0.95, 1);
}

/* The compiler gets a CPU, and at once loses it to the server's timer. */
static void time_out_beside_compiler(struct game *game)
{
    struct actor *compiler = compile_until(game, game->main->now_ns + 70 * NS_PER_MS);
    slice_id call = (slice_id)game->story->timeline.slices.count - 1;

    act_preempted(compiler, 10);
    act_run(compiler, 0.02, "");

    struct actor *server = serve_at(game, compiler->now_ns, compiler);
    act_preempted(compiler, 0.1);
    act_run(compiler, 100, "");
    game->story->timeline.slices.items[call].end_ns = compiler->now_ns;
    game->story->timeline.compiles.items->end_ns = compiler->now_ns;

    sleep_until(game->main, server->now_ns, "main;wait_for_lobby;NtWaitForSingleObject@ntdll.so");
    act_sleep(compiler, 500, "", SLEEP_TIMER, "");
    act_sleep(server, 500, "", SLEEP_TIMER, "");
}

static void a_thread_inside_the_driver_did_not_wake_it(void **state)
{
    const struct hitch *hitch = hitch_of(SAW_SWITCHES, time_out_beside_compiler);

    assert_string_equal(cause_name(hitch->cause), "blocked");
    assert_string_equal(hitch->culprit, "wait_for_lobby");
}

/* Nobody is seen to wake the server, which was idle long before the wait began. */
static void wait_briefly_after_work(struct game *game)
{
    struct actor *server = story_process(game->story, "wineserver64");

    server->now_ns = game->main->now_ns;
    act_run(server, 0.02, "main_loop");
    act_run(game->main, 100, INFLATE);
    sleep_until(server, game->main->now_ns + 200000, "main_loop;epoll_wait@libc.so.6");
    act_run(server, 0.02, "main_loop");
    sleep_until(game->main, server->now_ns, "main;update;NtWaitForSingleObject@ntdll.so");
    act_woken(game->main, server);
    act_sleep(server, 500, "", SLEEP_TIMER, "");
}

static void its_idling_before_a_wait_delays_nobody(void **state)
{
    assert_between(hitch_of(SAW_WAKERS, wait_briefly_after_work)->shares[CAUSE_CPU], 0.95, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_short_request_does_not_wait_for_other_clients),
        TEST(nor_does_a_long_one_in_the_middle_of_work),
        TEST(its_idling_before_a_wait_delays_nobody),
        TEST(a_thread_inside_the_driver_did_not_wake_it),
    };

    return RUN_TESTS(tests, NULL);
}
