/* Adds a jitdump's code to a struct jit. It takes the records at once, or as a runtime writes them.
 * Not thread-safe. */
#pragma once

#include "jit/jitdump_record.h"
#include "jit/tsc.h"
#include "timeline/jit.h"

struct jitdump {
    /* The caller sets these, and zeroes the rest. */
    struct jit *jit;
    struct jitdump_header header;
    int32_t pid;          /* as the recording knows it, which a PID namespace may not */
    struct tsc_clock tsc; /* if the header has JITDUMP_FLAG_TSC */
    bool only_unwinding;  /* keeps no bytes and no lines; without it, records must stay readable */

    uint64_t load_count;
    int64_t last_ns; /* of the last load */

    uint32_t line_bias;
    VEC(struct cursor) waiting; /* lines and notes that came before their loads */
    struct map waiting_numbers; /* by address and type */
    struct map code_ids;        /* by the runtime's index */
    VEC(uint8_t) next_table;    /* unwinds the next load alone */
    uint32_t shared_table;      /* unwinds all loads up to the next such record */
};

void jitdump_finish(struct jitdump *dump);

/* Steps over records up to one that is not whole, or makes no sense. */
void jitdump_read(struct jitdump *dump, struct cursor *records);

struct jitdump_damage {
    size_t left;         /* of the records, at the first fault; 0 if there is none */
    uint64_t load_count; /* before it */
    int64_t last_ns;     /* of the last load before it */
    bool is_cut;         /* nothing follows it */
};

/* Reads all the records that can be found, past any damage. */
struct jitdump_damage jitdump_read_all(struct jitdump *dump, struct cursor records);

/* For a time in the records' unit. Negative for one that cannot be. */
int64_t jitdump_time_ns(const struct jitdump *dump, uint64_t time);

/* When the dump was opened, or else when its first record was written, in the records' unit. 0 if
 * it does not tell. */
uint64_t jitdump_start_time(const struct jitdump_header *header, struct cursor records);
