/* Writes a standard perf.data, whose samples hold call chains and nothing of the stack. After each
 * flush the file is one that perf opens, in case the recorder is killed. */
#pragma once

#include "formats/perf_record.h"
#include "record/capture/folder_file.h"
#include "util/bytes.h"

struct perf_writer {
    const struct folder *folder;
    struct folder_file file;
    struct perf_event_attr attr;
    uint64_t offset; /* of the next record */
    uint64_t sample_count;
    uint64_t flushed_offset, flushed_sample_count; /* as far as the disk has taken them */
    byte_buffer record;
    VEC(uint64_t) replacement_offsets;
    byte_buffer replacements; /* a record for each of those */
};

/* `attr` is what the kernel was given. Borrows `folder`. Prints why it failed; call finish either
 * way. */
bool perf_writer_init(struct perf_writer *writer, const struct folder *folder,
                      const struct perf_event_attr *attr);
void perf_writer_finish(struct perf_writer *writer);

/* Give records in order of time: samples as they are encoded here, and any other of the kernel's.
 */
void perf_writer_add_sample(struct perf_writer *writer, struct cursor record);
void perf_writer_add(struct perf_writer *writer, struct cursor record);
/* `chain` is of u64, and takes the place of the sample's own. It lasts until the next call. */
struct cursor perf_writer_encode_sample(struct perf_writer *writer,
                                        const struct perf_record *sample, struct cursor chain);
/* Call in order of `offset`. It takes effect in perf_writer_finish(). */
void perf_writer_replace_sample(struct perf_writer *writer, uint64_t offset,
                                const struct perf_record *sample, struct cursor chain);
bool perf_writer_flush(struct perf_writer *writer);
