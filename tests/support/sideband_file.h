/* Builds sideband files by hand, and reads them in the test's own process. The scratch scope owns
 * all of it. Link test_sideband. */
#pragma once

#include "common/sideband.h"
#include "timeline/timeline.h"

#define SIDEBAND_PID 42

struct sideband_file {
    uint8_t *bytes;
    size_t size;
    struct sb_header *header;
    struct sb_chunk *chunk; /* the last */
};

/* A closed file, whose first chunk holds the process and is open for more state. */
struct sideband_file *sideband_file_create(void);
void sideband_add_chunk(struct sideband_file *file, enum sb_stream stream, uint32_t sequence,
                        int64_t written_ns);
struct sb_record *sideband_add_record(struct sideband_file *file, uint16_t type, const void *body,
                                      size_t body_size, const void *tail, size_t tail_size);

#define SIDEBAND_ADD(file, type, body, tail, tail_size)                                            \
    sideband_add_record(file, type, &(body), sizeof(body), tail, tail_size)

struct sideband_result {
    bool ok;
    const char *messages;
    struct timeline timeline;
};

/* The reader gets a copy of exactly that size, so that ASan sees any read past it. */
struct sideband_result *sideband_read(const void *bytes, size_t size);

/* A line for each slice of a category, in order of time: "name begin-end", and then " inferred" and
 * " unfinished" where they apply. */
const char *sideband_slices(const struct sideband_result *result, enum category category);

/* Reads the file cut at each length, and then with each word damaged in turn. */
void sideband_read_all_damaged(const uint8_t *bytes, size_t size);
