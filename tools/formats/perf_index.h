/* Tells which parts of a perf.data bear on a span of time, so that the rest need not be read.
 *
 * `qprof record` puts the index after the file's last feature, where perf does not look: the
 * entries, and then a perf_index_footer. It holds nothing that the records do not, so a reader that
 * finds none, or one that does not fit them, works it out again. */
#pragma once

#include "formats/perf_record.h"
#include "util/bytes.h"
#include "util/file.h"

#define PERF_INDEX_MAGIC "QPRFIDX1"

/* Whole records that a reading of any moment in [begin_ns, end_ns] needs. Entries may overlap. */
struct perf_index_entry {
    uint64_t offset, size; /* from the first record */
    int64_t begin_ns, end_ns;
};

struct perf_index_footer {
    uint64_t records_size, entry_count;
    uint64_t checksum; /* of the entries, and of the first and the last of the records' bytes */
    char magic[8];
};

/* `records` are all of the file's, and of the one event `attr`. Returns false, and leaves `index`
 * empty, if they are damaged, compressed or out of order. */
bool perf_index_build(byte_buffer *index, const struct input_file *file, struct cursor records,
                      const struct perf_event_attr *attr);

/* `bytes` is a file, or what perf_index_build() made. Gives the entries of the index that they end
 * with, or a failed cursor if they have none for these records. */
struct cursor perf_index_entries(struct cursor bytes, struct cursor records);
