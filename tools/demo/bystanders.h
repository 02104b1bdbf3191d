/* Busy threads that no frame waits for, and that a profiler must not blame. */
#pragma once

#include "worker.h"

#include <stdatomic.h>

struct bystanders {
    struct worker audio, streamer;
    atomic_bool stop;
};

void bystanders_init(struct bystanders *bystanders);
void bystanders_finish(struct bystanders *bystanders);
