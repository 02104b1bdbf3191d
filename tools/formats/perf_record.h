/* Decodes the kernel's perf records, from a ring or from a file. */
#pragma once

#include "formats/build_id.h"
#include "formats/perf_format.h"
#include "util/cursor.h"

#define PERF_NO_CPU UINT32_MAX

struct perf_sample {
    uint64_t ip, period;
    struct cursor chain; /* of u64 */
    struct cursor calls; /* of struct perf_branch_entry: the call stack by LBR, innermost first */
    struct cursor raw;
    uint64_t register_abi, register_mask;
    struct cursor registers; /* a u64 for each bit of the mask */
    struct cursor stack;
};

struct perf_mapping {
    uint64_t start, size, offset;
    struct module_key key;
};

/* It points into the bytes that it was decoded from. */
struct perf_record {
    uint32_t type;
    uint16_t misc;
    int32_t pid, tid; /* -1 if the record does not say */
    int64_t time_ns;  /* on the recording's clock, never negative; 0 if the record does not say */
    uint32_t cpu;
    union {
        struct perf_sample sample;
        struct perf_mapping mapping; /* MMAP and MMAP2 */
        const char *name;            /* COMM */
        struct {
            int32_t pid, tid;
        } parent;      /* FORK and EXIT */
        uint64_t lost; /* LOST and LOST_SAMPLES */
    };
};

/* What a record of any type says of when and where it was made, as in struct perf_record. */
struct perf_stamp {
    int32_t pid, tid;
    int64_t time_ns;
    uint32_t cpu;
};

/* Reads only that of one whole record, which is enough to sort it or to pass it over. */
void perf_record_stamp(struct perf_stamp *stamp, const struct perf_event_attr *attr,
                       const void *bytes, size_t size);

/* `bytes` is one whole record. Returns false if it is shorter than its fields. */
bool perf_record_read(struct perf_record *record, const struct perf_event_attr *attr,
                      const void *bytes, size_t size);

static inline bool perf_record_decode(struct perf_record *record,
                                      const struct perf_event_attr *attr, struct cursor bytes)
{
    return perf_record_read(record, attr, bytes.at, bytes.left);
}

/* The id of a record's event, or 0. Any attr of the recording will do: perf requires that all put
 * the id in the same place. */
uint64_t perf_record_event_id(const struct perf_event_attr *attr, struct cursor bytes);

/* Steps over the next record and returns it. False, with no step, unless all of it is there. */
static inline bool perf_record_next(struct cursor *stream, struct perf_event_header *header,
                                    struct cursor *record)
{
    struct cursor peek = cursor_over(stream->at, stream->left);

    if (!cursor_read(&peek, header, sizeof(*header)) || header->size < sizeof(*header) ||
        header->size > stream->left)
        return false;
    *record = cursor_split(stream, header->size);
    return true;
}

static inline bool perf_record_in_kernel(const struct perf_record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}
