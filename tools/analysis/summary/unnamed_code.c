#include "analysis/summary/unnamed_code.h"

#include <fnmatch.h>

static bool has_name(struct analysis *analysis, stack_id stack)
{
    return profile_frame(&analysis->report->stacks, stack)->kind == FRAME_NAMED &&
           !(functions_traits(&analysis->functions, stack) & TRAIT_LAYER) &&
           *report_function(analysis->report, stack) != '[';
}

/* That a thread began in libc says nothing. */
static const char *find_caller(struct analysis *analysis, stack_id stack)
{
    while (stack && (!has_name(analysis, stack) ||
                     functions_traits(&analysis->functions, stack) & TRAIT_GENERIC))
        stack = profile_caller(&analysis->report->stacks, stack);
    return stack ? report_function(analysis->report, stack) : NULL;
}

static const char *find_callee(struct analysis *analysis, stack_id leaf, stack_id stack)
{
    const char *callee = NULL;

    for (; leaf != stack; leaf = profile_caller(&analysis->report->stacks, leaf))
        callee = has_name(analysis, leaf) ? report_function(analysis->report, leaf) : callee;
    return callee;
}

static const char *remedy_for(const char *module, enum owner owner)
{
    if (!fnmatch("*.@(exe|dll|sys|drv)", module, FNM_EXTMATCH | FNM_CASEFOLD))
        return owner == OWNER_GAME
                   ? "its developer can name it, by giving the PDB's folder with --symbols DIR"
                   : "give the folder of an unstripped copy of that build with --symbols DIR";
    if (owner == OWNER_GAME)
        return "whoever built it can name it, by giving its debug file's folder with --symbols DIR";
    return "set DEBUGINFOD_URLS to your distribution's server, or install its debug package";
}

/* The culprit, or the nameless library below a named one, where that is the hitch's owner. */
static stack_id find_code(struct analysis *analysis, const struct hitch *hitch)
{
    const struct profile *stacks = &analysis->report->stacks;
    stack_id culprit = report_culprit_stack(analysis->report, hitch), code = culprit;

    if (!culprit || profile_frame(stacks, culprit)->kind == FRAME_UNNAMED ||
        functions_owner(&analysis->functions, culprit) == hitch->owner || hitch->condition ||
        hitch->cause == CAUSE_COMPILE)
        return culprit;
    for (stack_id at = hitch->stack; at != culprit; at = profile_caller(stacks, at)) {
        if (profile_frame(stacks, at)->kind == FRAME_UNNAMED && hitch->owner != OWNER_KERNEL &&
            functions_owner(&analysis->functions, at) == hitch->owner)
            code = at;
    }
    return code;
}

struct unnamed_code unnamed_code_find(struct analysis *analysis, const struct hitch *hitch)
{
    const struct report *report = analysis->report;
    stack_id stack = find_code(analysis, hitch);
    const struct stack_frame *frame = profile_frame(&report->stacks, stack);
    const char *module = report_module(report, stack);

    /* Code in a place such as "[anon]" has no file to get symbols for. */
    if (frame->kind != FRAME_UNNAMED || !*module || *module == '[')
        return (struct unnamed_code){0};

    enum owner owner = functions_owner(&analysis->functions, stack);
    string_id build_id = report->stacks.binaries.items[frame->binary].build_id;
    struct unnamed_code code = {
        .module = module,
        .build_id = build_id ? report_text(report, build_id) : NULL,
        .under = find_caller(analysis, stack),
        .calls = find_callee(analysis, hitch->stack, stack),
        .remedy = remedy_for(module, owner),
        .owner = owner,
    };

    /* A stack may be cut before the call that the time was in. */
    if (hitch->call && !code.under && owner == OWNER_DRIVER)
        code.under = hitch->call;
    return code;
}
