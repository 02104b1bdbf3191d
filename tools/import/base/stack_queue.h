/* Names code and builds the stacks of samples on a second thread, in order, while the reader goes
 * on. Until the queue is destroyed, that thread has the names and the timeline's profile, strings
 * and stacks of sleeps to itself. One thread at a time may call. */
#pragma once

#include "import/base/jit_frames.h"
#include "symbols/names/names.h"

/* Stands for the frames at an address, in the queue that gave it. They count up by one. */
typedef uint32_t code_number;

/* The list of the timeline that a sample goes to. */
enum sample_use {
    SAMPLE_OF_TIME,
    SAMPLE_OF_EVENT,
    SAMPLE_OF_SLEEP,
    SAMPLE_UNREAD,
};

/* Borrows both. */
struct stack_queue *stack_queue_create(struct timeline *timeline, struct names *names);
/* Returns once all samples are in the timeline. */
void stack_queue_destroy(struct stack_queue *queue);

/* The module must not be one of the names', whose files the second thread opens. */
code_number stack_queue_add_address(struct stack_queue *queue, const struct module *module,
                                    uint64_t offset);
code_number stack_queue_add_jit(struct stack_queue *queue, struct jit_frame frame);

struct stack_root {
    const char *event; /* NULL for CPU time; borrowed until the queue is destroyed */
    bool is_cut;
};

/* Adds a call to the stack of the next sample, outermost first. */
void stack_queue_push(struct stack_queue *queue, code_number code);
/* Its stack has the first `kept` calls of the sample before, and then those that were pushed. */
void stack_queue_add_sample(struct stack_queue *queue, struct sample sample, enum sample_use use,
                            struct stack_root root, size_t kept);
