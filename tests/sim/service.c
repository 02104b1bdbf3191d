#include "service.h"

static void serve(struct actor *actor, const struct op *op)
{
    struct service *service = op->object;

    if (service->done.value < service->asked.value) {
        struct op request = service->requests.items[service->done.value];

        request.stack = op->stack;
        actor_then(actor, request);
        then_count(actor, &service->done);
    } else {
        then_await(actor, &service->asked, service->done.value + 1,
                   actor_call(actor, op->stack, "Channel::Receive"), service->style);
    }
    actor_then(actor, *op);
}

void service_start(struct service *service, struct actor *parent, const char *name,
                   const char *calls, enum wait_style style)
{
    service->style = style;
    machine_spawn(parent->machine, parent, name,
                  (struct op){serve, actor_entry(parent, calls), .object = service});
}

void service_finish(struct service *service)
{
    vec_finish(&service->requests);
    wait_queue_finish(&service->asked.waiters);
    wait_queue_finish(&service->done.waiters);
}

int64_t service_ask(struct service *service, struct actor *actor, struct op request)
{
    vec_push(&service->requests, request);
    event_count_add(&service->asked, actor);
    return service->asked.value;
}
