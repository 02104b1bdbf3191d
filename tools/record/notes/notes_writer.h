/* Writes the capture's notes file, with the names of just those addresses of code that the
 * capture mentions. One thread at a time may call. */
#pragma once

#include "formats/notes_format.h"
#include "record/capture/folder_file.h"
#include "record/notes/spins.h"
#include "record/proc/live_stack.h"
#include "record/proc/thread_table.h"
#include "symbols/modules/perf_tasks.h"
#include "symbols/names/names.h"
#include "util/bytes.h"

struct noted_address {
    struct code_address address;
    bool was_leaf, is_spin;
    bool has_early_name;
    string_id early_function;
};

struct notes_writer {
    struct folder_file file;
    uint64_t size;
    byte_buffer fields; /* of the next note */
    struct names names;
    struct spin_finder spins;
    VEC(struct noted_address) addresses;
    struct map address_numbers, module_numbers, caller_numbers;
    uint32_t strings_written;
};

void notes_writer_init(struct notes_writer *notes, const struct folder *folder);
/* Looks up and writes the names, which can take seconds. */
void notes_writer_finish(struct notes_writer *notes);

/* Adds it to `addresses`, which are named at the end. */
void notes_need_name(struct notes_writer *notes, struct code_address address);
/* The same for where a sample was taken, which is also tested for a spin. */
void notes_need_leaf(struct notes_writer *notes, struct code_address address);
/* Names one of those for now, by `function`, which may be NULL, instead of the location's frames.
 */
void notes_add_early_name(struct notes_writer *notes, size_t index, struct location location,
                          const char *function);

void notes_add_fact(struct notes_writer *notes, const char *key, const char *value);

struct noted_clocks {
    int64_t ns[4]; /* as in NOTE_CLOCKS */
};

struct noted_clocks notes_read_clocks(void);
void notes_add_clocks(struct notes_writer *notes, struct noted_clocks clocks);
void notes_add_omission(struct notes_writer *notes, int64_t begin_ns, int64_t end_ns,
                        enum noted_omission reason, bool is_first, uint64_t count);

struct noted_sleep {
    int64_t time_ns;
    uint32_t caller;
    string_id call, file;
    enum noted_cause cause;
    bool is_untimed;
    uint64_t object;
    int32_t owner;
};

struct noted_reading {
    int64_t time_ns;
    enum noted_counter counter;
    uint64_t value;
};

/* Notes a sleep's stack, which other sleeps may share, but not yet the sleep. */
struct noted_sleep notes_describe_sleep(struct notes_writer *notes, int64_t time_ns,
                                        const struct sleep_reading *reading);
void notes_add_sleep(struct notes_writer *notes, struct noted_thread thread,
                     const struct noted_sleep *sleep);
void notes_add_wake(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                    struct noted_thread waker);
void notes_add_counter(struct notes_writer *notes, struct noted_thread owner,
                       struct noted_reading reading);
/* The reading's value is how much the total grew since `since_ns`. */
void notes_add_growth(struct notes_writer *notes, struct noted_thread owner,
                      struct noted_reading reading, int64_t since_ns, const char *program);
void notes_add_lost_wakes(struct notes_writer *notes, int64_t time_ns, uint64_t count);
void notes_add_inner_id(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                        uint64_t namespace, int32_t inner_tid);
void notes_add_wine_ids(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                        struct noted_thread in_wine, const char *program);
