/* Follows JIT code through a perf.data: finds the runtimes' files, and names addresses in stacks.
 */
#pragma once

#include "import/base/jit_files.h"
#include "import/perf/perf_header.h"
#include "symbols/modules/perf_tasks.h"

struct perf_jit {
    struct jit_inputs *inputs;
    struct modules *modules;
    const struct perf_header *header;
    char *folder; /* of the perf.data */
    bool same_kernel;

    int clock; /* enum host_clock, or PERF_CLOCK_UNSTATED if there are no readings of it */
    /* What makes such a clock MONOTONIC, as the dumps show it, and the most that it can be. */
    int64_t offset_ns, max_offset_ns;
    bool has_offset;

    struct map sought;      /* by pid and kind of file */
    VEC(int64_t) mapped_ns; /* when files were mapped */
    struct map mapped_numbers;

    /* Of the sample at hand. */
    int32_t pid;
    int64_t time_ns;
    bool has_code;
};

/* Borrows all but `path`, which is that of the perf.data. */
void perf_jit_init(struct perf_jit *jit, struct jit_inputs *inputs, struct modules *modules,
                   const struct perf_header *header, const char *path);
void perf_jit_finish(struct perf_jit *jit);

/* Call before the first record, with the event that samples CPU time. */
void perf_jit_set_clock(struct perf_jit *jit, const struct perf_event_attr *attr, bool same_kernel);

/* Take the records in order of time: a mapping with the module that it made, and any other. */
void perf_jit_add_mapping(struct perf_jit *jit, const struct perf_record *record,
                          const struct module *module);
void perf_jit_apply(struct perf_jit *jit, const struct perf_record *record);

/* A time of the recording, on the clock of the JIT code. */
int64_t perf_jit_time(const struct perf_jit *jit, int64_t time_ns);

/* Starts on a sample's stack. */
void perf_jit_begin_stack(struct perf_jit *jit, const struct perf_record *record);
/* Looks for the process's perf map at its first address in anonymous memory, and then returns true:
 * start on the stack again. */
bool perf_jit_seek_map(struct perf_jit *jit, const struct code_address *at);
/* Returns true if an address in the stack shows that perf_jit_time() was too early. */
bool perf_jit_correct_clock(struct perf_jit *jit, const struct code_address *at);
/* The JIT code at an address in the stack. Its `code` is 0 if there is none. */
struct jit_found perf_jit_find(struct perf_jit *jit, const struct code_address *at);
