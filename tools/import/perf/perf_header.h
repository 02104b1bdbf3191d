/* What a perf.data says about itself: its events and the machine. A file has this around its
 * records, and a pipe has it among them. */
#pragma once

#include "formats/perf_waking.h"
#include "symbols/unwind/perf_registers.h"
#include "util/file.h"
#include "util/strtab.h"

struct perf_event {
    struct perf_event_attr attr;
    string_id name;
};

struct perf_header {
    VEC(struct perf_event) events;
    struct map event_ids;
    struct strtab strings;
    string_id release, machine; /* as uname gives them */
    VEC(struct build_id) build_ids;
    struct map build_id_indices; /* by path */
    struct perf_waking_format waking;
    double tsc_tick_ns; /* 0 if it does not say */
    struct cursor records;
    bool unfinished; /* its recorder never wrote the final header */
    bool cut_off;    /* the file is shorter than it says */
};

/* Returns NULL, or why the file cannot be read. Call finish in either case. */
const char *perf_header_init(struct perf_header *header, const struct input_file *file);
void perf_header_finish(struct perf_header *header);

/* Takes one of the recorder's own records. `trailing` is what follows it but is not counted in its
 * size. */
void perf_header_add_record(struct perf_header *header, struct cursor record,
                            struct cursor trailing);

/* The event that one of the kernel's records belongs to, or NULL. */
const struct perf_event *perf_header_find_event(const struct perf_header *header,
                                                struct cursor record);

/* The same, for a file that may have only one. */
static inline const struct perf_event *perf_header_event(const struct perf_header *header,
                                                         struct cursor record)
{
    return header->events.count <= 1 ? header->events.items
                                     : perf_header_find_event(header, record);
}

struct build_id perf_header_build_id(struct perf_header *header, const char *path);
