#include "cli/summary.h"

#include <stdlib.h>

#include "cli/reading.h"
#include "export/report_text.h"
#include "record/folder.h"

void summary_print(const char *folder)
{
    struct reading reading = {.purpose = FOR_REPORT, .budget = READING_DEFAULT_BUDGET};
    struct timeline timeline;
    struct report report;

    unsetenv("DEBUGINFOD_URLS");
    timeline_init(&timeline);
    if (folder_has_sideband(folder) &&
        reading_run(&reading, &timeline,
                    &(struct import_options){.paths = &folder, .path_count = 1})) {
        report_init(&report, &timeline, reading.scope);
        report_text_summarise(&report);
    }
}
