#include "cli/summary.h"

#include <stdlib.h>

#include "cli/pipeline.h"
#include "export/report/text.h"
#include "record/capture/folder.h"

void summary_print(const char *folder)
{
    static struct pipeline pipeline; /* left to the exit, which frees it sooner */

    unsetenv("DEBUGINFOD_URLS");
    if (folder_has_sideband(folder) &&
        pipeline_import(&pipeline, &(struct read_plan){.budget = EXCERPT_DEFAULT_BUDGET},
                        &(struct import_options){.paths = &folder, .path_count = 1})) {
        pipeline_analyse(&pipeline);
        report_text_summarise(&pipeline.report);
    }
}
