/* The budget for timestamps, in a game whose clock and costs are made up. */
#include "support/unit.h"

#include "gpu_timing/budget.h"
#include "gpu_timing/habits.h"

#define MS INT64_C(1000000)
#define SHARE 0.05

struct game {
    struct budget budget;
    int64_t now_ns, frame_ns, cost_ns;
    int passes, draws_per_pass;
    int timed[3]; /* in the last frame: the frame's own region, passes, and draws */
};

static bool take(struct game *game, uint32_t depth)
{
    bool timed =
        budget_take(&game->budget, &(struct budget_account){0}, depth, BUDGET_INSIDE_PASS, 2);

    game->timed[depth] += timed;
    return timed;
}

static int64_t added_ns(const struct game *game)
{
    return 2 * game->cost_ns * (game->timed[0] + game->timed[1] + game->timed[2]);
}

static void record_frame(struct game *game)
{
    memset(game->timed, 0, sizeof(game->timed));
    if (budget_wants_probe(&game->budget, BUDGET_INSIDE_PASS, game->now_ns))
        budget_measured(&game->budget, BUDGET_INSIDE_PASS, (double)game->cost_ns);
    for (int pass = take(game, 0) ? 0 : game->passes; pass < game->passes; pass++) {
        for (int draws = take(game, 1) ? game->draws_per_pass : 0; draws; draws--)
            take(game, 2);
    }
    game->now_ns += game->frame_ns + added_ns(game);
}

static void play(struct game *game, int frames)
{
    for (int i = 0; i < frames; i++) {
        record_frame(game);
        budget_presented(&game->budget, game->now_ns);
    }
}

static void start(struct game *game, double share, int64_t cost_ns)
{
    *game = (struct game){.now_ns = 5000 * MS,
                          .frame_ns = 16 * MS,
                          .cost_ns = cost_ns,
                          .passes = 10,
                          .draws_per_pass = 200};
    budget_init(&game->budget, share, false, game->now_ns);
}

static void outer_regions_come_first_and_all_stay_within_the_share(void **state)
{
    struct game game;

    for (int64_t cost_ns = 300; cost_ns < 25000; cost_ns *= 3) {
        start(&game, SHARE, cost_ns);
        play(&game, 100);
        assert_int_equal(game.timed[1], game.passes);
        assert_between(added_ns(&game), 0.6 * SHARE * game.frame_ns, SHARE * game.frame_ns);
    }
}

static void the_first_frame_leaves_room_for_its_later_outer_regions(void **state)
{
    struct game game;

    start(&game, SHARE, 1000);
    play(&game, 1);
    assert_int_equal(game.timed[1], game.passes);
    assert_between(game.timed[2], 1, 50);
}

static void a_sudden_flood_of_regions_stays_within_the_share(void **state)
{
    struct game game;

    start(&game, SHARE, 5000);
    game.draws_per_pass = 0;
    play(&game, 100);
    game.draws_per_pass = 5000;
    play(&game, 1);
    assert_int_equal(game.timed[1], game.passes);
    assert_true(added_ns(&game) <= SHARE * game.frame_ns);
}

static void a_new_or_dearer_outer_region_is_timed_though_inner_ones_want_all(void **state)
{
    struct game game;

    start(&game, SHARE, 5000);
    play(&game, 100);
    game.passes += 2;
    play(&game, 1);
    assert_int_equal(game.timed[1], game.passes);
    for (int i = 0; i < 20; i++) {
        game.cost_ns += 100;
        play(&game, 1);
        assert_int_equal(game.timed[1], game.passes);
        assert_true(added_ns(&game) <= SHARE * game.frame_ns);
    }
}

static void one_slow_probe_or_one_hitch_changes_little(void **state)
{
    struct game game;

    start(&game, SHARE, 2000);
    play(&game, 100);
    int usual = game.timed[2];

    budget_measured(&game.budget, BUDGET_INSIDE_PASS, 9e6);
    game.now_ns += 2000 * MS;
    play(&game, 2);
    assert_between(game.timed[2], usual, 1.2 * usual);
}

static void buffers_that_are_submitted_again_count(void **state)
{
    struct game game;

    start(&game, SHARE, 2000);
    play(&game, 100);
    budget_repeat(&game.budget, MS);
    play(&game, 2);
    assert_int_equal(added_ns(&game), 0);
}

static void a_program_that_never_presents_has_a_budget_too(void **state)
{
    struct game game;

    start(&game, SHARE, 2000);
    for (int i = 0; i < 100; i++) {
        record_frame(&game);
        budget_submitted(&game.budget, game.now_ns);
    }
    assert_between(added_ns(&game), 0.6 * SHARE * game.frame_ns, SHARE * game.frame_ns);
}

static void a_share_of_zero_is_no_limit(void **state)
{
    struct game game;

    start(&game, 0, 50000);
    play(&game, 3);
    assert_int_equal(game.timed[2], 2000);
}

/* Returns how many of its 1,000 regions are timed. */
static int record_reusable(struct game *game, struct budget_account *account)
{
    int timed = 0;

    budget_begin(&game->budget, account, false);
    for (int i = 0; i < 1000; i++)
        timed += budget_take(&game->budget, account, 0, BUDGET_INSIDE_PASS, 2) != 0;
    return timed;
}

static void buffers_that_last_share_one_allowance(void **state)
{
    struct budget_account accounts[100] = {0};
    struct game game;
    int timed[100], sum = 0;

    start(&game, SHARE, 1000);
    for (int i = 0; i < 100; i++)
        sum += timed[i] = record_reusable(&game, &accounts[i]);
    assert_between(2 * game.cost_ns * sum, 0.6 * SHARE * 8 * MS, SHARE * 8 * MS);
    assert_int_equal(timed[2], timed[0]);

    budget_release(&game.budget, &accounts[0]);
    assert_int_equal(record_reusable(&game, &accounts[99]), timed[0]);
}

static void slow_frames_give_more_only_to_a_buffer_that_is_recorded_anew(void **state)
{
    struct budget_account once = {0}, often = {0};
    struct game game;

    start(&game, SHARE, 1000);
    int first = record_reusable(&game, &once), latest = 0;
    game.frame_ns = 50 * MS;
    game.passes = 0;
    for (int i = 0; i < 50; i++) {
        play(&game, 1);
        latest = record_reusable(&game, &often);
    }
    assert_int_equal(record_reusable(&game, &once), first);
    assert_true(latest > 10 * first);
}

static void the_first_buffers_go_by_the_measured_cost(void **state)
{
    struct game game;

    start(&game, SHARE, 0);
    budget_measured_first(&game.budget, 3000);
    assert_int_equal(record_reusable(&game, &(struct budget_account){0}), 2);
}

static void a_first_probe_that_is_far_too_slow_is_soon_corrected(void **state)
{
    struct game game;

    start(&game, SHARE, 2000);
    game.cost_ns = 600000;
    play(&game, 4);
    game.cost_ns = 2000;
    play(&game, 10);
    assert_int_equal(game.timed[1], game.passes);
}

static bool take_saved(struct game *game)
{
    return budget_take_saved(&game->budget, &(struct budget_account){0}, BUDGET_INSIDE_PASS, 2);
}

static void savings_pay_for_what_no_frame_could_and_stay_within_the_share(void **state)
{
    struct game game;
    int64_t spent_ns = 0;
    int afforded = 0;

    start(&game, SHARE, 70000);
    game.frame_ns = MS;
    play(&game, 100);
    while (take_saved(&game))
        continue;
    for (int i = 0; i < 1000; i++) {
        play(&game, 1);
        afforded += take_saved(&game);
        spent_ns += added_ns(&game);
    }
    assert_int_equal(spent_ns, 0);
    assert_between(2 * game.cost_ns * afforded, 0.6 * SHARE * 1000 * MS, SHARE * 1000 * MS);
}

static void a_hitch_earns_savings_but_too_few_to_make_another(void **state)
{
    struct game game;
    int afforded = 0;

    start(&game, SHARE, 2000);
    play(&game, 100);
    while (take_saved(&game))
        continue;
    game.now_ns += 2000 * MS;
    play(&game, 1);
    assert_false(budget_take_saved(&game.budget, &(struct budget_account){.may_last = true},
                                   BUDGET_INSIDE_PASS, 2));
    while (take_saved(&game))
        afforded++;
    assert_between(2 * game.cost_ns * afforded, 0.9 * MS, MS);
}

static void a_run_is_unusual_if_it_is_new_or_its_steady_constants_change(void **state)
{
    static struct habits habits;

    for (uint32_t frame = 0; frame < 100; frame++) {
        uint32_t steady[] = {7, frame == 50}, by_turns = frame % 3;

        assert_int_equal(habits_note(&habits, frame, 1, habits_digest(0, 0, 8, steady)),
                         frame == 0 || frame == 50);
        assert_int_equal(habits_note(&habits, frame, 2, habits_digest(0, 0, 4, &by_turns)),
                         frame == 0);
        assert_int_equal(habits_note(&habits, frame, 3, habits_digest(0, 0, 4, &frame)),
                         frame == 0);
        if (frame >= 70)
            assert_int_equal(habits_note(&habits, frame, 4, 0), frame == 70);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(outer_regions_come_first_and_all_stay_within_the_share),
        TEST(the_first_frame_leaves_room_for_its_later_outer_regions),
        TEST(a_sudden_flood_of_regions_stays_within_the_share),
        TEST(a_new_or_dearer_outer_region_is_timed_though_inner_ones_want_all),
        TEST(one_slow_probe_or_one_hitch_changes_little),
        TEST(buffers_that_are_submitted_again_count),
        TEST(a_program_that_never_presents_has_a_budget_too),
        TEST(buffers_that_last_share_one_allowance),
        TEST(slow_frames_give_more_only_to_a_buffer_that_is_recorded_anew),
        TEST(the_first_buffers_go_by_the_measured_cost),
        TEST(a_first_probe_that_is_far_too_slow_is_soon_corrected),
        TEST(savings_pay_for_what_no_frame_could_and_stay_within_the_share),
        TEST(a_hitch_earns_savings_but_too_few_to_make_another),
        TEST(a_run_is_unusual_if_it_is_new_or_its_steady_constants_change),
        TEST(a_share_of_zero_is_no_limit),
    };

    return RUN_TESTS(tests, NULL);
}
