#include "limiter.h"

/* What a limiter that does not trust the timer leaves to its spin. */
#define SPIN_MARGIN_MS 1.5

static void spin_until_due(struct actor *actor, const struct op *op)
{
    actor_spin(actor, NULL, op->value, (struct code){op->stack, LEAVES_CLOCK});
}

/* A late frame moves the schedule, so the next ones do not hurry. */
static void limit_rate(struct actor *actor, const struct op *op)
{
    struct game *game = op->object;
    enum pacing pacing = game->engine.pacing;
    int64_t now_ns = actor->machine->now_ns;

    game->frame_due_ns = MAX(now_ns, game->frame_due_ns + ms_to_ns(game->engine.period_ms));

    double ms = (double)(game->frame_due_ns - now_ns) / NS_PER_MS;
    if (pacing == PACING_SEMAPHORE)
        then_wait_for_driver(actor, &game->gpu, ms, op->stack);
    if ((pacing == PACING_SLEEP || pacing == PACING_TIMED_WAIT) && ms > 0)
        then_sleep(actor, ms, op->stack, pacing == PACING_SLEEP ? WAIT_TIMER : WAIT_TIMED);
    if (pacing == PACING_SLEEP_SPIN && ms > SPIN_MARGIN_MS)
        then_sleep(actor, ms - SPIN_MARGIN_MS, op->stack, WAIT_TIMER);
    if (pacing == PACING_SLEEP_SPIN || pacing == PACING_SPIN)
        actor_then(actor, (struct op){spin_until_due, op->stack, .value = game->frame_due_ns});
}

void then_limit_rate(struct actor *actor, struct game *game, stack_id stack)
{
    actor_then(actor, (struct op){limit_rate, stack, .object = game});
}
