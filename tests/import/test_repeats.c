/* The unit of work that submits and waits repeat, in programs that are made up from seeds. */
#include "import/units/repeats.h"
#include "support/dice.h"
#include "support/unit.h"

#define MS INT64_C(1000000)
#define WAIT 0

struct program {
    uint64_t dice;
    int64_t now_ns;
    VEC(struct work_event) events;
};

/* Each takes a tenth more or less than it should. */
static void call(struct program *program, uint32_t queue, int64_t length_ns)
{
    int64_t begin_ns = program->now_ns;

    program->now_ns += length_ns * dice_roll(&program->dice, 90, 110) / 100;
    vec_push(&program->events, (struct work_event){begin_ns, program->now_ns, 1, .queue = queue});
}

static void work_at_random(struct program *program, int64_t count, int64_t least_ns)
{
    for (int64_t i = 0; i < count; i++)
        call(program, (uint32_t)dice_roll(&program->dice, WAIT, 3),
             least_ns << dice_roll(&program->dice, 0, 8));
}

struct outcome {
    size_t count;
    size_t usual_count; /* that last about as long as they should */
    size_t slow_count;  /* that last over three times as long */
};

static struct outcome finish(struct program *program, int64_t usual_ns)
{
    const struct work_event *events = program->events.items;
    unit_list units = repeats_find(events, program->events.count);
    struct outcome outcome = {.count = units.count};

    vec_foreach (unit, &units) {
        int64_t length_ns = events[unit->last].end_ns - events[unit->after].end_ns;
        outcome.usual_count += llabs(length_ns - usual_ns) < usual_ns / 5;
        outcome.slow_count += length_ns > 3 * usual_ns;
    }
    vec_finish(&units);
    vec_finish(&program->events);
    return outcome;
}

static void a_unit_on_several_queues_is_found_after_a_warm_up_and_holds_its_stall(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(200); seed++) {
        struct program program = {seed};
        int64_t length = dice_roll(&program.dice, 1, 40), stalled = dice_roll(&program.dice, 5, 55);
        uint32_t queues[40];

        for (int64_t i = 0; i < length; i++)
            queues[i] = (uint32_t)dice_roll(&program.dice, 1, 3);
        work_at_random(&program, dice_roll(&program.dice, 0, 60), 1000);
        for (int64_t unit = 0; unit < 60; unit++) {
            for (int64_t i = 0; i < length; i++)
                call(&program, queues[i], MS);
            /* What makes a unit slow may also be extra work. */
            if (unit == stalled)
                call(&program, seed % 2 ? 4 : WAIT, 500 * MS);
            call(&program, WAIT, 10 * MS);
        }

        struct outcome outcome = finish(&program, (length + 10) * MS);
        assert_in_range(outcome.usual_count, 56, 59);
        assert_int_equal(outcome.slow_count, 1);
    }
}

static void stages_that_differ_only_in_length_make_one_unit(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(100); seed++) {
        struct program program = {seed};
        int64_t stages = dice_roll(&program.dice, 2, 6);

        for (int64_t i = 0; i < 50 * stages; i++) {
            call(&program, 1, 1000);
            call(&program, WAIT, i % stages == 1 ? 20 * MS : MS);
        }

        struct outcome outcome = finish(&program, (19 + stages) * MS);
        assert_int_equal(outcome.count, 49);
        assert_int_equal(outcome.usual_count, 49);
    }
}

static void the_number_of_submits_and_polls_may_vary(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(100); seed++) {
        struct program program = {seed};

        for (int unit = 0; unit < 50; unit++) {
            for (int64_t i = dice_roll(&program.dice, 5, 30); i > 0; i--)
                call(&program, 1, 1000);
            for (int64_t i = dice_roll(&program.dice, 0, 9); i > 0; i--)
                call(&program, WAIT, 1000);
            call(&program, WAIT, 10 * MS);
        }
        assert_int_equal(finish(&program, 10 * MS).usual_count, 49);
    }
}

static void work_that_does_not_repeat_has_no_unit(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(200); seed++) {
        struct program any_order = {seed};

        work_at_random(&any_order, 2000, MS);
        assert_int_equal(finish(&any_order, MS).count, 0);
    }
}

static void a_loop_is_found_however_noisy_its_timing(void **state)
{
    for (uint64_t seed = 0; seed < dice_seed_count(200); seed++) {
        struct program program = {seed};

        for (int i = 0; i < 300; i++) {
            call(&program, 1, 1000);
            call(&program, WAIT, MS << dice_roll(&program.dice, 0, 8));
        }
        assert_int_equal(finish(&program, MS).count, 299);
    }
}

static void no_unit_holds_a_hole(void **state)
{
    struct program program = {0};

    for (int unit = 0; unit < 40; unit++) {
        program.now_ns += unit == 20 ? 5000 * MS : 0;
        call(&program, 1, 1000);
        vec_last(&program.events)->follows_hole = unit == 20;
        call(&program, WAIT, 10 * MS);
    }

    struct outcome outcome = finish(&program, 10 * MS);
    assert_int_equal(outcome.count, 38);
    assert_int_equal(outcome.slow_count, 0);
}

static void a_thread_that_never_waits_has_units_too(void **state)
{
    struct program program = {0};

    for (int i = 0; i < 200000; i++)
        call(&program, 1 + i % 2, MS);
    assert_int_equal(finish(&program, 2 * MS).usual_count, 99999);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_unit_on_several_queues_is_found_after_a_warm_up_and_holds_its_stall),
        TEST(stages_that_differ_only_in_length_make_one_unit),
        TEST(the_number_of_submits_and_polls_may_vary),
        TEST(work_that_does_not_repeat_has_no_unit),
        TEST(a_loop_is_found_however_noisy_its_timing),
        TEST(no_unit_holds_a_hole),
        TEST(a_thread_that_never_waits_has_units_too),
    };

    return RUN_TESTS(tests, NULL);
}
