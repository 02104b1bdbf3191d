/* Follows each process's mappings through a recording. Give it the records in order of time. */
#pragma once

#include "formats/perf_record.h"
#include "symbols/modules/address_space.h"

struct perf_tasks {
    struct modules *modules;
    VEC(struct address_space *) spaces;
    struct map space_ids;
    struct module *kernel;  /* NULL until a record maps it */
    uint64_t changes;       /* grows whenever an address may have changed */
    uint64_t copied, moved; /* mappings, which are limited */
    bool has_forgotten;
    bool is_live; /* the processes are running now, so their files are opened through them */
};

struct code_address {
    struct module *module;
    uint64_t offset;
    uint64_t address; /* in the process; 0 in the kernel, or if it is not known */
};

/* Borrows `modules`. */
void perf_tasks_init(struct perf_tasks *tasks, struct modules *modules);
void perf_tasks_finish(struct perf_tasks *tasks);

/* False for a mapping of data, unless it loads or unloads a Windows module. */
bool perf_tasks_needs(struct perf_tasks *tasks, const struct perf_record *record);

/* Returns the module that the record mapped, if it did. */
struct module *perf_tasks_apply(struct perf_tasks *tasks, const struct perf_record *record);

/* It lasts until the next record, unless it is held. */
struct address_space *perf_tasks_space(const struct perf_tasks *tasks, int32_t pid);

/* An address that nothing maps is in the module "[unknown]". */
struct code_address perf_tasks_user_address(struct perf_tasks *tasks,
                                            const struct address_space *space, uint64_t address);
struct code_address perf_tasks_kernel_address(struct perf_tasks *tasks, uint64_t address);
