/* A score means something only if the simulated recordings could be real ones. */
#include "support/unit.h"
#include "truth.h"

static void destroy(void *game)
{
    game_destroy(game);
}

static struct game *play(struct game_options options)
{
    struct game *game = game_create(options);

    scratch_defer(destroy, game);
    return game;
}

/* One game of each kind, as far as its first faults. */
static void check_each_kind(bool has_wakers, void (*check)(const struct game *game))
{
    for (uint64_t seed = 0; seed < KIND_COUNT; seed++)
        check(play((struct game_options){seed, has_wakers, .frames = 70}));
}

static uint64_t mix(uint64_t digest, int64_t time_ns, uint64_t value)
{
    return ((digest * 1099511628211u) ^ (uint64_t)time_ns) * 1099511628211u ^ value;
}

static uint64_t digest_of(const struct timeline *timeline)
{
    uint64_t digest = 0;

    vec_foreach (state, &timeline->schedule.states)
        digest = mix(digest, state->end_ns, state->stack + state->cpu + state->kind);
    vec_foreach (sample, &timeline->profile.samples)
        digest = mix(digest, sample->time_ns, sample->stack);
    vec_foreach (slice, &timeline->slices)
        digest = mix(digest, slice->end_ns, slice->name);
    return digest;
}

static void the_seed_decides_the_timeline(void **state)
{
    uint64_t digest = digest_of(&play((struct game_options){1})->timeline);

    assert_int_equal(digest_of(&play((struct game_options){1})->timeline), digest);
    assert_int_not_equal(digest_of(&play((struct game_options){1 + KIND_COUNT})->timeline), digest);
}

static int compare_runs(const void *a, const void *b)
{
    const struct thread_state *left = a, *right = b;

    return left->cpu != right->cpu ? COMPARE(left->cpu, right->cpu)
                                   : COMPARE(left->begin_ns, right->begin_ns);
}

static void check_cpus(const struct game *game)
{
    const struct schedule *schedule = &game->timeline.schedule;
    struct thread_state *runs = scratch_alloc(schedule->states.count * sizeof(*runs));
    size_t count = 0;

    vec_foreach (state, &schedule->states) {
        assert_true(state->kind != THREAD_UNKNOWN || game->engine.loses_events);
        if (state->kind == THREAD_RUNNING)
            runs[count++] = *state;
    }
    assert_true(count > game->frame_count);
    qsort(runs, count, sizeof(*runs), compare_runs);
    assert_true(runs[count - 1].cpu < game->engine.cpus);
    for (size_t i = 1; i < count; i++)
        assert_true(runs[i].cpu != runs[i - 1].cpu || runs[i].begin_ns >= runs[i - 1].end_ns);
}

static void a_cpu_runs_one_thread_at_a_time(void **state)
{
    check_each_kind(false, check_cpus);
}

static void check_samples(const struct game *game)
{
    const struct schedule *schedule = &game->timeline.schedule;
    double running_ns = 0, sampled_ns = 0;

    vec_foreach (sample, &game->timeline.profile.samples) {
        const struct thread_state *state =
            schedule_state_at(schedule, sample->thread, sample->time_ns);

        if (game->engine.loses_events && (!state || state->kind == THREAD_UNKNOWN))
            continue;
        assert_non_null(state);
        assert_int_equal(state->kind, THREAD_RUNNING);
        sampled_ns += sample->weight_ns;
    }
    vec_foreach (state, &schedule->states)
        running_ns += state->kind == THREAD_RUNNING ? (double)(state->end_ns - state->begin_ns) : 0;
    assert_between(sampled_ns / running_ns, game->engine.spins_yield ? 0.4 : 0.8, 1.01);
}

static void samples_stand_for_the_time_that_threads_ran(void **state)
{
    check_each_kind(false, check_samples);
}

static void check_sleeps(const struct game *game)
{
    vec_foreach (state, &game->timeline.schedule.states) {
        assert_true(state->kind != THREAD_ASLEEP || !state->waker);
    }
    if (game->engine.loses_events)
        return;

    size_t short_sleeps = 0, short_stacks = 0, chance_stacks = 0;
    vec_foreach (actor, &game->machine.actors) {
        vec_foreach (wait, &(*actor)->waits) {
            int64_t ns = wait->woken_ns - wait->begin_ns;
            if (wait->is_spin || !ns)
                continue;

            const struct thread_state *sleep =
                schedule_state_at(&game->timeline.schedule, (*actor)->id, wait->begin_ns);
            assert_int_equal(sleep->kind, THREAD_ASLEEP);
            assert_true(sleep->end_ns > wait->woken_ns || sleep->end_ns == game->machine.now_ns);
            assert_true(sleep->stack || ns <= 5 * NS_PER_MS ||
                        game->recorder.threads.items[(*actor)->id].is_worker);
            short_sleeps += ns < 2 * NS_PER_MS;
            short_stacks += ns < 2 * NS_PER_MS && sleep->stack;
            chance_stacks += ns < NS_PER_MS && sleep->stack;
        }
    }
    assert_true(short_stacks < short_sleeps / 2);
    assert_in_range(chance_stacks, 0, (game->machine.now_ns - MACHINE_START_NS) / RECORDER_TICK_NS);
}

static void a_user_gets_no_wakers_and_few_stacks_of_short_sleeps(void **state)
{
    check_each_kind(false, check_sleeps);
}

static void check_wakers(const struct game *game)
{
    const struct schedule *schedule = &game->timeline.schedule;
    critical_sleep_list sleeps = {0};

    if (game->engine.loses_events)
        return;
    truth_add_critical_sleeps(game, &sleeps);
    assert_true(sleeps.count || game->engine.main_spins || game->engine.pacing ||
                game->engine.gpu_ms > game->engine.cpu_ms);
    vec_foreach (sleep, &sleeps) {
        int64_t woken_ns = sleep->wait->woken_ns;

        assert_int_equal(schedule_state_at(schedule, sleep->thread, woken_ns - 1)->waker,
                         sleep->wait->waker);
        assert_int_equal(schedule_state_at(schedule, sleep->wait->waker, woken_ns - 1)->kind,
                         THREAD_RUNNING);
    }
    vec_finish(&sleeps);
}

static void root_gets_the_true_wakers_which_were_running(void **state)
{
    check_each_kind(true, check_wakers);
}

static void check_edges(const struct game *game)
{
    const struct slice *slices = game->timeline.slices.items;

    assert_true(game->timeline.graphics.frames.count >= game->frame_count);
    vec_foreach (edge, &game->timeline.edges)
        assert_true(slices[edge->from].end_ns <= slices[edge->to].end_ns);
}

static void nothing_ends_before_what_it_waited_for(void **state)
{
    check_each_kind(false, check_edges);
}

static void every_kind_of_fault_makes_frames_slow(void **state)
{
    for (uint64_t seed = 0; seed < KIND_COUNT; seed++) {
        const struct game *game = play((struct game_options){seed});
        size_t slow = 0;

        vec_foreach (fault, &game->faults)
            slow += (seed < KIND_STEADY ? truth_of_hitch : truth_of_slowdown)(game, fault).is_slow;
        assert_in_range(slow, (game->faults.count + 1) / 2, game->faults.count);
    }
}

static void a_steady_run_has_no_effect_to_find(void **state)
{
    const struct game *game = play((struct game_options){KIND_STEADY});
    struct fault absent = {.first_frame = 100, .last_frame = 200};

    assert_false(truth_of_hitch(game, &absent).is_slow);
    assert_false(truth_of_slowdown(game, &absent).is_slow);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_seed_decides_the_timeline),
        TEST(a_cpu_runs_one_thread_at_a_time),
        TEST(samples_stand_for_the_time_that_threads_ran),
        TEST(a_user_gets_no_wakers_and_few_stacks_of_short_sleeps),
        TEST(root_gets_the_true_wakers_which_were_running),
        TEST(nothing_ends_before_what_it_waited_for),
        TEST(every_kind_of_fault_makes_frames_slow),
        TEST(a_steady_run_has_no_effect_to_find),
    };

    return RUN_TESTS(tests, NULL);
}
