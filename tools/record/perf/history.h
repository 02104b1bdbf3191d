/* All that the sampler writes passes through here, in order of time. What the capture's gate wants
 * is written at once. The rest waits in memory, in case a hitch or the user asks for it, and is
 * then dropped. One thread at a time may call. */
#pragma once

#include "common/gate.h"
#include "record/perf/record_stacks.h"

struct history {
    struct gate gate;
    struct record_stacks *stacks;
    struct perf_writer *writer;
    struct notes_writer *notes;
    int64_t time_ns; /* of the latest event */

    struct history_event *oldest, *newest;
    size_t held_bytes;
    uint64_t counted_bytes; /* written, and known to the gate */

    enum noted_omission omitting; /* 0 while nothing is left out */
    uint64_t omitted_count;       /* since that began */
    uint64_t unwritten_samples;   /* for which a full disk left no room in memory either */
    int64_t omitting_since_ns, resumed_ns;
    bool has_kept;
    THREAD_TABLE(struct last_state) threads;
};

/* Borrows `stacks`, with its writer and its notes. */
void history_init(struct history *history, const struct gate_rules *rules,
                  struct record_stacks *stacks);
/* Drops what nobody has asked for by now. */
void history_finish(struct history *history);

/* Once it is, nothing more is written. */
bool history_is_full(const struct history *history);

/* Any of the kernel's records, which was decoded from `bytes`. */
void history_add_record(struct history *history, const struct perf_record *record,
                        struct cursor bytes);
/* Returns a number for its stack. */
uint32_t history_add_sleep(struct history *history, int64_t since_ns, struct noted_thread thread,
                           const struct sleep_reading *reading);
void history_add_wake(struct history *history, int64_t time_ns, struct noted_thread thread,
                      struct noted_thread waker);
/* The owner has no tid if it is a process, and no pid either if it is the machine. */
void history_add_counter(struct history *history, struct noted_thread owner,
                         struct noted_reading reading);
/* All events before `time_ns` have been added. */
void history_add_clocks(struct history *history, int64_t time_ns);

/* Follows the gate. Call often. */
void history_update(struct history *history);
