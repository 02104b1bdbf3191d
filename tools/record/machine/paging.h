/* The machine's stalls to reclaim or compact memory, and the pages that it read back. */
#pragma once

#include "record/machine/readings.h"

struct paging {
    int vmstat;
    struct kernel_total stalls, swap_ins, major_faults;
};

/* Returns false if the kernel does not tell. Call the others either way. */
bool paging_init(struct paging *paging, const char *root);
void paging_finish(struct paging *paging);
void paging_read(struct paging *paging, int64_t now_ns, reading_list *readings);
