#include "record/machine/paging.h"

#include "record/machine/kernel_file.h"

bool paging_init(struct paging *paging, const char *root)
{
    *paging = (struct paging){.vmstat = kernel_file_open("%s/proc/vmstat", root)};
    return paging->vmstat >= 0;
}

void paging_finish(struct paging *paging)
{
    kernel_file_close(paging->vmstat);
}

void paging_read(struct paging *paging, int64_t now_ns, reading_list *readings)
{
    char text[8192];

    if (!kernel_file_read(paging->vmstat, text, sizeof(text)))
        return;

    /* There is a line for each zone of memory. */
    uint64_t stalls = kernel_text_number(text, "compact_stall ");
    for (const char *zone = text; (zone = kernel_text_find(zone, "allocstall_"));)
        stalls += strtoull(zone + strcspn(zone, " "), NULL, 10);

    readings_add_total(readings, NOTED_RECLAIM_STALLS, &paging->stalls, now_ns, stalls);
    readings_add_total(readings, NOTED_SWAP_INS, &paging->swap_ins, now_ns,
                       kernel_text_number(text, "pswpin "));
    readings_add_total(readings, NOTED_MAJOR_FAULTS, &paging->major_faults, now_ns,
                       kernel_text_number(text, "pgmajfault "));
}
