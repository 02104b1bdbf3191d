/* The analysis must not get worse on simulated games. `sim_score --verbose` describes its misses.
 */
#include "score.h"
#include "support/unit.h"

#define SEEDS (5 * KIND_COUNT)

static void the_score_is_within_its_limits(void **state)
{
    struct score score = {0};
    const struct marks *hitches = &score.hitches, *slowdowns = &score.slowdowns;
    const struct marks *paced = &score.paced_verdicts, *unpaced = &score.verdicts[PACING_NONE];

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct game *game = game_create((struct game_options){seed});

        score_add_game(&score, game, NULL);
        game_destroy(game);
    }
    score_print(&score, stdout);

    const struct {
        const char *name;
        double value, floor, ceiling;
    } limits[] = {
        {"planted hitches", hitches->count, 400, 600},
        {"% of hitches right", percent(hitches->right, hitches->count), 94, 100},
        {"% of right ones sure", percent(hitches->sure_and_right, hitches->right), 80, 100},
        {"% of sure ones right", percent(hitches->sure_and_right, hitches->sure), 98, 100},
        {"% of slowdowns found", percent(slowdowns->found, slowdowns->count), 93, 100},
        {"% of slowdowns right", percent(slowdowns->right, slowdowns->count), 93, 100},
        {"sure slowdowns in steady runs", score.steady_sure_slowdowns, 0, 0},
        {"% of paced verdicts right", percent(paced->right, paced->count), 95, 100},
        {"% of unpaced verdicts right", percent(unpaced->right, unpaced->count), 97, 100},
        {"% of critical sleep with the right waker",
         percent((double)score.right_waker_ns, (double)score.critical_sleep_ns), 68, 100},
    };
    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        if (limits[i].value < limits[i].floor || limits[i].value > limits[i].ceiling)
            fail_test("%s: %.1f, outside %g to %g", limits[i].name, limits[i].value,
                      limits[i].floor, limits[i].ceiling);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(the_score_is_within_its_limits)};

    return RUN_TESTS(tests, NULL);
}
