/* A thread that does what it is asked, in order. A request is an op, which gets its stack. */
#pragma once

#include "ops.h"

struct service {
    VEC(struct op) requests;
    struct event_count asked, done;
    enum wait_style style;
};

void service_start(struct service *service, struct actor *parent, const char *name,
                   const char *calls, enum wait_style style);
void service_finish(struct service *service);

/* Only in a step. Returns the value that `done` has once the request is. */
int64_t service_ask(struct service *service, struct actor *actor, struct op request);
