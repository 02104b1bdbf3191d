#include "analysis/summary/overheads.h"

#include <fnmatch.h>
#include <string.h>

#define LOGGING_FUNCTIONS "@(?(__|unixcall_)wine_dbg_*|dxvk::Logger::*|vkd3d_dbg_?(v)printf)"

bool overhead_is_validation(const char *module)
{
    return !fnmatch("libVkLayer_khronos_validation.so*", module, 0);
}

/* A layer passes each call on, so what runs below it in the driver is not its own. */
enum overhead overhead_of(struct analysis *analysis, stack_id stack, const char **module)
{
    const struct report *report = analysis->report;

    *module = "";
    for (; stack; stack = profile_caller(&report->stacks, stack)) {
        unsigned traits = functions_traits(&analysis->functions, stack);

        if (overhead_is_validation(report_module(report, stack)))
            return OVERHEAD_VALIDATION;
        if (!fnmatch(LOGGING_FUNCTIONS, report_function(report, stack), FNM_EXTMATCH))
            return OVERHEAD_LOGGING;
        if (traits & TRAIT_GENERIC && !(traits & TRAIT_LAYER))
            continue;
        if (!profile_frame(&report->stacks, stack)->binary ||
            functions_owner(&analysis->functions, stack) != OWNER_OVERLAY)
            return OVERHEAD_NONE;
        *module = report_module(report, stack);
        return OVERHEAD_OVERLAY;
    }
    return OVERHEAD_NONE;
}

static uint16_t find_id(struct overheads *overheads, struct analysis *analysis, stack_id stack)
{
    struct overhead_time found = {0};
    size_t at = 0;

    found.kind = overhead_of(analysis, stack, &found.module);
    if (!found.kind)
        return 1;
    while (at < overheads->times.count &&
           (overheads->times.items[at].kind != found.kind ||
            strcmp(overheads->times.items[at].module, found.module) != 0))
        at++;
    if (at == overheads->times.count)
        vec_push(&overheads->times, found);
    return (uint16_t)(2 + at);
}

static void add_sample(struct overheads *overheads, struct analysis *analysis,
                       const struct sample *sample, int sign)
{
    while (overheads->ids.count <= sample->stack)
        vec_push(&overheads->ids, 0);

    uint16_t *id = &overheads->ids.items[sample->stack];
    if (!*id)
        *id = find_id(overheads, analysis, sample->stack);
    if (*id >= 2) {
        overheads->times.items[*id - 2].ns += sign * (double)sample->weight_ns;
        overheads->times.items[*id - 2].samples += sign;
    }
}

void overheads_add_frame(struct overheads *overheads, struct analysis *analysis,
                         const struct frame_row *row, const struct path *path)
{
    overheads->frame_count++;
    overheads->frames_ns += (double)(row->end_ns - row->begin_ns);
    path_foreach (step, sign, path) {
        if (!step->executor.thread || (step->kind != STEP_RUNNING && step->kind != STEP_UNSEEN))
            continue;

        struct sample_range samples = profile_samples(
            &analysis->timeline->profile, step->executor.thread, step->begin_ns, step->end_ns);
        for (size_t i = 0; i < samples.count; i++)
            add_sample(overheads, analysis, &samples.items[i], sign);
    }
}

void overheads_finish(struct overheads *overheads)
{
    vec_finish(&overheads->times);
    vec_finish(&overheads->ids);
}
