/* Folds a thread's polls into one call record, which runs from the first poll to the one that saw
 * a change. The thread and the writer thread share a loop under a flag that neither waits for. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "common/sideband.h"

#define POLL_LOOP_MAX_OPERANDS 32

struct poll_loop {
    atomic_bool locked;
    atomic_bool open;
    struct sb_call call;
    uint64_t timeout_ns;
    uint64_t count, inside_ns;
    uint32_t streak; /* polls without a change or a pause, over several records */
    uint32_t operand_count;
    struct sb_operand operands[POLL_LOOP_MAX_OPERANDS];
};

/* Returns false if this is no poll, or cannot be folded, and so needs a record of its own. */
bool poll_loop_add(struct poll_loop *loop, const struct sb_call *call, uint64_t timeout_ns,
                   const struct sb_operand *operands, uint32_t operand_count);

/* The thread has gone on to something else. */
void poll_loop_end(struct poll_loop *loop);

/* For the writer thread. `open` is the thread's call in progress, if its begin_ns is set. Ends a
 * loop that is over, and otherwise makes `open` the whole loop. */
void poll_loop_report(struct poll_loop *loop, struct sb_open_call *open, bool last);
