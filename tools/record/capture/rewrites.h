/* A file that is written over keeps its inode, by which mappings with no build id are told apart.
 * So the recorder counts each file's rewrites in the upper half of the inode's generation, which
 * the kernel leaves empty, and each content is a module of its own. */
#pragma once

#include "formats/perf_record.h"
#include "symbols/modules/module.h"
#include "util/bytes.h"
#include "util/time.h"

/* A zeroed one is empty. */
struct rewrites {
    struct map module_ids; /* of the latest content, by inode and generation */
    byte_buffer record;
};

void rewrites_finish(struct rewrites *rewrites);

/* Takes any record, and puts the count into it and into `bytes`, until the next call. */
void rewrites_mark(struct rewrites *rewrites, const struct modules *modules,
                   struct perf_record *record, struct cursor *bytes);
/* Then takes the module that the record mapped, which may be NULL. */
void rewrites_apply(struct rewrites *rewrites, const struct perf_record *record,
                    struct module *module);

/* Of the module's file when it was opened, or NULL if none is open. */
struct stat *mapped_file_status(const struct module *module);

static inline int64_t file_time_ns(struct timespec time)
{
    /* Unsigned, since a file may bear any date. */
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec);
}
