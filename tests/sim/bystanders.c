#include "bystanders.h"

#include "chance.h"

static void mix_audio(struct actor *actor, const struct op *op)
{
    double ms = 0.05 * op->ms * chance_noise(&actor->machine->dice, 0.2);

    then_work(actor, ms, actor_call(actor, op->stack, "Mixer::Fill"));
    then_run(actor, 0.02, actor_call(actor, op->stack, "pa_stream_write@p"), LEAVES_NONE);
    then_sleep(actor, op->ms - ms, op->stack, WAIT_TIMER);
    actor_then(actor, *op);
}

static void receive_packets(struct actor *actor, const struct op *op)
{
    uint64_t *dice = &actor->machine->dice;

    then_sleep(actor, chance_scale(dice, 1, 50), op->stack, WAIT_SOCKET);
    then_work(actor, chance_scale(dice, 0.02, 0.4), actor_call(actor, op->stack, "Packet::Decode"));
    actor_then(actor, *op);
}

static void keep_busy(struct actor *actor, const struct op *op)
{
    uint64_t *dice = &actor->machine->dice;

    then_work(actor, chance_scale(dice, 5, 200), actor_call(actor, op->stack, "Probe::Trace"));
    then_work(actor, chance_scale(dice, 2, 40), actor_call(actor, op->stack, "Probe::Filter"));
    then_sleep(actor, chance_scale(dice, 0.1, 10), op->stack, WAIT_TIMER);
    actor_then(actor, *op);
}

void bystanders_start(const struct engine *engine, struct actor *parent)
{
    static const double buffer_ms[] = {2.667, 5.333, 10, 21.333};
    struct machine *machine = parent->machine;

    if (engine->has_audio)
        machine_spawn(machine, parent, "Audio",
                      (struct op){mix_audio, actor_entry(parent, "Thread::Main;Audio::Run"),
                                  chance_pick(&machine->dice, buffer_ms)});
    if (engine->has_network)
        machine_spawn(machine, parent, "Network",
                      (struct op){receive_packets, actor_entry(parent, "Thread::Main;Net::Run")});
    if (engine->has_busy_thread)
        machine_spawn(machine, parent, "Baker",
                      (struct op){keep_busy, actor_entry(parent, "Thread::Main;Baker::Run")});
}
