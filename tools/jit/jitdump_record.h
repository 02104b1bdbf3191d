/* The framing of a jitdump. See Linux's tools/perf/Documentation/jitdump-specification.txt. */
#pragma once

#include "util/cursor.h"

#define JITDUMP_MAGIC "DTiJ"
#define JITDUMP_MAGIC_SWAPPED "JiTD"
#define JITDUMP_FLAG_TSC 1ull

struct jitdump_header {
    char magic[4];
    uint32_t version, size;
    uint32_t machine, padding;
    int32_t pid;
    uint64_t time; /* V8 and CPython put the wall clock here, in microseconds */
    uint64_t flags;
};

enum jitdump_type {
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_LINES = 2,
    JITDUMP_UNWIND = 4,
    /* qprof's own, which perf skips. It describes the next load: u64 address of the code, u64
     * count, and that many of (u32 offset or JIT_NOTE_UNPLACED, string). */
    JITDUMP_NOTES = 0x71700001,
    /* qprof's own too: u64 index of a load whose code is gone. */
    JITDUMP_UNLOAD = 0x71700002,
    /* And this, when an exit of one load is linked to another: their u64 indexes, the exit's u32
     * number and u32 offset or JIT_NOTE_UNPLACED, and a string that names its guards. */
    JITDUMP_EXIT = 0x71700003,
};

struct jitdump_record_header {
    uint32_t type, size;
    uint64_t time;
};

/* The name and the code follow. */
struct jitdump_load {
    int32_t pid, tid;
    uint64_t mapped_address, address, size, index;
};

struct jitdump_move {
    int32_t pid, tid;
    uint64_t mapped_address, old_address, address, size, index;
};

struct jitdump_record {
    struct jitdump_record_header header;
    struct cursor fields;
};

bool jitdump_recognises(const void *bytes, size_t size);

/* Steps over the header. Returns NULL, or why the dump cannot be read. */
const char *jitdump_read_header(struct cursor *dump, struct jitdump_header *header);

/* Steps over the next record and returns it. False, with no step, unless all of it is there. */
bool jitdump_next(struct cursor *dump, struct jitdump_record *record);

/* Steps from damage to the next thing that can only be a load by `pid`. False, with no step, if
 * there is none. */
bool jitdump_recover(struct cursor *dump, int32_t pid);
