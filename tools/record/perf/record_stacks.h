/* Turns each of the kernel's samples, with its kilobytes of stack, into one with a call chain. */
#pragma once

#include "record/capture/perf_writer.h"
#include "record/capture/spool.h"
#include "record/jit/jit_rules.h"
#include "record/notes/notes_writer.h"
#include "record/perf/events.h"
#include "symbols/modules/perf_chain.h"
#include "symbols/unwind/unwind_elf.h"
#include "symbols/unwind/unwind_pe.h"

struct record_stacks {
    const struct events *events;
    struct perf_tasks *tasks;
    struct perf_writer *writer;
    struct notes_writer *notes;
    struct jit_rules *jit;

    struct unwind_elf eh_frame, debug_frame;
    struct unwind_pe pdata;
    struct unwinder unwinder;
    struct unwound unwound;
    struct spool spool;
    byte_buffer chain;
    chain_list entries;
    uint64_t too_deep_count;
};

/* Borrows all five, and must not move. */
void record_stacks_init(struct record_stacks *stacks, const struct events *events,
                        struct perf_tasks *tasks, struct perf_writer *writer,
                        struct notes_writer *notes, struct jit_rules *jit);
/* First unwinds the spool, with the sources that are too slow or too late for the recording. */
void record_stacks_finish(struct record_stacks *stacks);

/* What is needed to write a sample, besides its record. */
struct unwound_sample {
    struct address_space *space; /* as it was then; borrowed */
    struct cursor original;      /* the kernel's record, if it may unwind better at the end */
    size_t depth;
    bool is_too_deep;
};

/* `record` was decoded from `bytes`. Returns the record for perf.data, until the next call. */
struct cursor record_stacks_unwind(struct record_stacks *stacks, const struct perf_record *record,
                                   struct cursor bytes, struct unwound_sample *sample);
/* Writes that record, and has its places named. */
void record_stacks_write(struct record_stacks *stacks, struct cursor record,
                         const struct unwound_sample *sample);
