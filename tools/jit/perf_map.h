/* Adds the code of a perf map to a struct jit. Each line is "START SIZE NAME", in hexadecimal. */
#pragma once

#include "timeline/jit.h"
#include "util/cursor.h"

struct perf_map {
    struct jit *jit;
    int32_t pid;
    /* What the process's dump leaves to the map. Entries that a dump has are left out. */
    bool is_spare;   /* the dump is intact */
    int64_t from_ns; /* when a damaged one was last good */
};

struct perf_map_totals {
    uint64_t added, bad_lines;
    uint64_t first_bad_line; /* counting from 1 */
};

/* Whether it starts with this many lines of a map, or else has nothing but such. */
bool perf_map_recognises(struct cursor text, size_t line_count);

struct perf_map_totals perf_map_read(const struct perf_map *map, struct cursor text);
