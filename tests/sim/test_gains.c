/* Gains are checked by playing the same simulated game again without the work. `sim_score --gains
 * --verbose` describes the misses. */
#include <math.h>

#include "analysis/gains/gains.h"
#include "gain_score.h"
#include "score.h"
#include "support/unit.h"

static void predictions_are_close_where_subtraction_is_not(void **state)
{
    struct gain_score score = {0};

    for (uint64_t seed = 0; seed < KIND_COUNT; seed++)
        gain_score_add_game(&score, (struct game_options){seed}, stdout);
    assert_in_range(score.count, 45, 80);
    assert_in_range(percent(score.close, score.count), 90, 100);
    assert_in_range(percent(score.subtraction_close, score.count), 0, 80);
}

/* Checks each gain of the first games of that kind, and returns how many `check` took. */
static unsigned check_gains(enum kind kind, bool (*check)(const struct game *, const struct gain *))
{
    unsigned count = 0;

    for (uint64_t turn = 0; turn < 6; turn++) {
        struct game *game = game_create((struct game_options){kind + turn * KIND_COUNT});
        struct reading reading;

        reading_init(&reading, &game->timeline);
        gains_find(&reading.analysis);
        vec_foreach (gain, &reading.report.processes.items->gains)
            count += check(game, gain);
        reading_finish(&reading);
        game_destroy(game);
    }
    return count;
}

static bool check_paced(const struct game *game, const struct gain *gain)
{
    if (!game->engine.pacing)
        return false;
    assert_int_not_equal(gain->then_pacer, PACER_NONE);
    assert_true(fabs(gain->after_ms / game->engine.period_ms - 1) < 0.03);
    return true;
}

static void a_paced_game_gains_nothing(void **state)
{
    assert_int_not_equal(check_gains(KIND_STEADY, check_paced), 0);
}

static bool check_hitch(const struct game *game, const struct gain *gain)
{
    if (!gain->blame || !faults_find(&game->faults, (int64_t)gain->blame->row->frame->number))
        return false;
    assert_true(gain->before_ms == gain->blame->ms);
    assert_true(gain->after_ms >= gain->blame->usual_ms);
    return gain->after_ms < gain->blame->usual_ms + 0.2 * hitch_extra_ms(gain->blame);
}

static void a_hitch_goes_with_its_culprit_on_another_thread(void **state)
{
    assert_in_range(check_gains(KIND_LOCK_WORK, check_hitch), 25, 30);
    assert_in_range(check_gains(KIND_TASK_THREADS, check_hitch), 20, 30);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(predictions_are_close_where_subtraction_is_not),
        TEST(a_paced_game_gains_nothing),
        TEST(a_hitch_goes_with_its_culprit_on_another_thread),
    };

    return RUN_TESTS(tests, NULL);
}
