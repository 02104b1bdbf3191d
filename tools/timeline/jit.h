/* Code that runtimes made while they ran, and where each piece lay when. Part of the timeline. A
 * zeroed one is empty. Not thread-safe.
 *
 * A reader adds code, in any order, before the samples are read. The rest follows from that: named
 * frames, `jit` slices and the lists of `qprof jit`.
 *
 *     jit_code_id id = jit_add_code(jit, &(struct jit_load){.pid = 7, .time_ns = t, ...});
 *     jit_add_line(jit, 0x10, "shader.cl", 12);
 *     jit_unload(jit, id, later_ns);
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "timeline/jit_name.h"
#include "timeline/jit_ranges.h"
#include "util/strtab.h"

/* The paths of the binaries that frames in JIT code are in. */
#define JIT_BINARY_COMPILED "[jit]"
#define JIT_BINARY_SUPPORT "[jit-runtime]" /* see jit_name_facts.is_support */

/* Counts up from 1. 0 means none. */
typedef uint32_t jit_code_id;

enum jit_origin {
    JIT_FROM_DUMP,
    JIT_FROM_MAP, /* which has no times */
    JIT_FROM_ITT,
    JIT_FROM_INJECTED, /* a file that `perf inject -j` wrote */
};

/* What a reader knows. All of it is copied. */
struct jit_load {
    enum jit_origin origin;
    int32_t pid, tid; /* `tid` is 0 if it is not known */
    int64_t time_ns;  /* from a map: a time before which it was not there, or 0 */
    uint64_t address, size;
    const char *name;  /* demangled */
    const void *bytes; /* `size` of them, or NULL */
    uint16_t machine;  /* as in an ELF header; 0 if it is not known */
};

/* Holds from `offset` in the code up to the next one's. */
struct jit_line {
    uint32_t offset;
    string_id file;
    uint32_t line; /* 0 for code of no line */
};

/* What the runtime calls the instructions from `offset` on, such as a micro-op. */
struct jit_note {
    uint32_t offset;
    string_id text;
};
#define JIT_NOTE_UNPLACED UINT32_MAX

/* A way out of a trace that was linked to other code. */
struct jit_exit {
    uint32_t number; /* as the runtime counts them */
    uint32_t offset; /* or JIT_NOTE_UNPLACED */
    string_id guard; /* the micro-ops that can take it; 0 for the trace's end */
    jit_code_id target;
};

/* One load. Its strings are in the `strings` of the struct jit. */
struct jit_code {
    enum jit_origin origin;
    int32_t pid, tid;
    int64_t loaded_ns, unloaded_ns; /* 0 if not known */
    uint64_t address;               /* where it was loaded */
    uint32_t size;
    string_id name;
    struct jit_name_facts facts;

    uint8_t *bytes; /* NULL if not known */
    uint16_t machine;
    VEC(struct jit_line) lines; /* in order of offset, as are the notes */
    VEC(struct jit_note) notes;
    VEC(struct jit_exit) exits; /* in the order in which they were linked */
    uint32_t unwind_table;      /* in `unwind_tables`, counting from 1; 0 if it has none */
    uint32_t range;             /* its latest */
    bool is_spare;              /* a map's entry that an intact dump does not have */

    uint64_t samples;       /* of CPU time, in the code itself */
    uint64_t total_samples; /* in it, or in what it called */
    int64_t first_seen_ns;  /* in any stack; 0 if never */
    bool is_uncertain;      /* its stacks may be other code's, or the other way round */
};

/* An .eh_frame section, and the address that its relative pointers take it to be at. */
struct jit_unwind_table {
    uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* A forked process starts with its parent's code, and has it until it runs another program. */
struct jit_process {
    struct jit_ranges ranges;
    uint32_t parent; /* in `processes`, counting from 1 */
    int64_t forked_ns;
};

struct jit_address {
    int32_t pid;
    uint64_t address;
};

struct jit {
    struct strtab strings;
    VEC(struct jit_code) codes;
    VEC(struct jit_unwind_table) unwind_tables;
    VEC(struct jit_process) processes;
    VEC(struct jit_address) seen_in_maps; /* in stacks; for jit_doubt_hidden() */
    struct map process_ids;
    struct map samples_at; /* see jit_samples_at() */
    uint64_t changes;      /* grows whenever the answer of a search may have changed */
    bool skips_listings;   /* set it first: keeps neither bytes nor counts of samples */
};

void jit_finish(struct jit *jit);

static inline struct jit_code *jit_code(const struct jit *jit, jit_code_id id)
{
    return &jit->codes.items[id - 1];
}

/* Returns 0, and adds nothing, for a range or a time that cannot be. Code that is loaded over other
 * code replaces it, with no need for an unload. */
jit_code_id jit_add_code(struct jit *jit, const struct jit_load *load);

/* These describe the code that was added last. They ignore an offset outside it. */
void jit_add_line(struct jit *jit, uint64_t offset, const char *file, int64_t line);
void jit_add_note(struct jit *jit, uint64_t offset, const char *text);

/* Both ignore the id 0. */
void jit_move(struct jit *jit, jit_code_id id, uint64_t address, int64_t time_ns);
void jit_unload(struct jit *jit, jit_code_id id, int64_t time_ns);

/* Copies the bytes, and returns the value for a code's `unwind_table`. */
uint32_t jit_add_unwind_table(struct jit *jit, const void *bytes, size_t size, uint64_t address);

/* Call these as they happened, between the searches for the times before and after. */
void jit_fork(struct jit *jit, int32_t pid, int32_t parent, int64_t time_ns);
void jit_exec(struct jit *jit, int32_t pid);

bool jit_has_process(const struct jit *jit, int32_t pid);

/* The code that was at an address at a time. Its `code` is 0 if none was. */
struct jit_found jit_find(struct jit *jit, int32_t pid, uint64_t address, int64_t time_ns);

/* From the code's lines, or else from its name. Its `file` is 0 if neither tells. */
struct jit_line jit_line_at(const struct jit_code *code, uint32_t offset);

static inline struct jit_line jit_exit_line(const struct jit_code *code,
                                            const struct jit_exit *exit)
{
    return exit->offset < code->size ? jit_line_at(code, exit->offset) : (struct jit_line){0};
}

/* Samples of CPU time at one byte of the code, or with `is_inner` those in what it called there. */
uint32_t jit_samples_at(const struct jit *jit, jit_code_id id, uint32_t offset, bool is_inner);
/* Counts a sample with that address in its stack. `recurs` if its code is further out there too. */
void jit_count_sample(struct jit *jit, const struct jit_found *found, bool is_innermost,
                      bool recurs);

/* Of a map's entries at one address, only the last gets the stacks. This marks the others as
 * uncertain, since they may be what ran. */
void jit_doubt_hidden(struct jit *jit);

/* False for an entry of a map that only stood by, in case the dump lacked code that ran. */
static inline bool jit_code_is_listed(const struct jit_code *code)
{
    return !code->is_spare || code->first_seen_ns;
}
