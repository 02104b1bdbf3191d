#include "cli/pipeline.h"

#include "analysis/frames/vicinity.h"
#include "import/sources.h"
#include "privacy/timeline_mask.h"
#include "util/message.h"
#include "util/progress.h"

/* The caller finishes `frames`. */
static void read_frames(struct timeline *frames, struct frame_sieve sieve,
                        const struct sources *sources, const struct import_options *options)
{
    timeline_init(frames);
    frames->is_excerpt = true;
    frames->sieve = sieve;
    import_sources(frames, sources, options);
}

/* Returns false if the sieve leaves no such frame. The caller finishes `frames`. */
static bool survey_around(struct pipeline *pipeline, const struct read_plan *plan,
                          struct timeline *frames, struct frame_sieve sieve,
                          const struct sources *sources, const struct import_options *options)
{
    struct timeline *timeline = &pipeline->timeline;
    double share = (double)plan->frame_budget / (double)sources_divisible_size(sources);

    read_frames(frames, sieve, sources, options);

    process_id process = vicinity_choose(frames, (struct scope){ALL_TIME, plan->selection.pid},
                                         plan->frame, share, &timeline->excerpt);
    if (process) {
        timeline->is_excerpt = pipeline->is_vicinity = true;
        timeline->sieve = sieve;
        pipeline->vicinity_pid = sieve.is_on ? 0 : frames->processes.items[process].pid;
    }
    return process;
}

/* Prints why and returns false if the capture has frames, and not that one. */
static bool survey_for_frame(struct pipeline *pipeline, const struct read_plan *plan,
                             const struct sources *sources, const struct import_options *options)
{
    struct frame_sieve sieve = {0};
    struct timeline frames;

    if (!plan->selection.pid) {
        read_frames(&frames, (struct frame_sieve){true, .glimpses = VICINITY_GLIMPSES}, sources,
                    options);
        sieve.is_on = vicinity_narrow(&frames, plan->frame, &sieve.span);
        timeline_finish(&frames);
    }
    if (sieve.is_on) {
        survey_around(pipeline, plan, &frames, sieve, sources, options);
        timeline_finish(&frames);
    }
    if (pipeline->is_vicinity)
        return true;

    bool ok = survey_around(pipeline, plan, &frames, (struct frame_sieve){0}, sources, options) ||
              !frames.graphics.frames.count;
    if (!ok) {
        struct scope scope;

        message_mute(false);
        if (selection_resolve(&plan->selection, &frames, &scope))
            scope_refuse_frame(scope, &frames, plan->frame);
    }
    timeline_finish(&frames);
    return ok;
}

static void survey(struct timeline *timeline, const struct read_plan *plan,
                   const struct sources *sources, const struct import_options *options)
{
    struct timeline frames;

    read_frames(&frames, (struct frame_sieve){0}, sources, options);
    for (timeline->is_excerpt = true; plan && timeline->is_excerpt; plan = plan->also) {
        span_list wanted = {0};

        timeline->is_excerpt =
            excerpt_choose(plan, &frames, sources_divisible_size(sources), &wanted);
        vec_append(&timeline->excerpt, wanted.items, wanted.count);
        vec_finish(&wanted);
    }
    spans_merge(&timeline->excerpt, 0);
    timeline_finish(&frames);
}

/* Prints why it failed. */
static bool plan_reading(struct pipeline *pipeline, const struct read_plan *plan,
                         const struct sources *sources, const struct import_options *options)
{
    uint64_t size = sources_divisible_size(sources);

    /* The real reading will say all that there is to say. */
    message_mute(true);
    bool ok = !plan->frame_budget || size <= MIN(2 * plan->frame_budget, plan->budget) ||
              survey_for_frame(pipeline, plan, sources, options);
    message_mute(false);
    if (ok && !pipeline->is_vicinity && excerpt_is_needed(plan, size)) {
        message_mute(true);
        survey(&pipeline->timeline, plan, sources, options);
        message_mute(false);
    }
    return ok;
}

static bool choose_scope(struct pipeline *pipeline, const struct read_plan *plan)
{
    const struct timeline *timeline = &pipeline->timeline;

    if (!pipeline->is_vicinity)
        return selection_resolve(&plan->selection, timeline, &pipeline->scope) &&
               excerpt_to_show(&plan->selection, timeline, pipeline->scope, &pipeline->shown);
    pipeline->scope = (struct scope){ALL_TIME, pipeline->vicinity_pid};
    vec_append(&pipeline->shown, timeline->excerpt.items, timeline->excerpt.count);
    return true;
}

bool pipeline_import(struct pipeline *pipeline, const struct read_plan *plan,
                     const struct import_options *options)
{
    struct timeline *timeline = &pipeline->timeline;
    struct sources sources = {0};
    bool ok = sources_add_all(&sources, options);

    *pipeline = (struct pipeline){0};
    timeline_init(timeline);
    timeline->jit.skips_listings = true;
    ok = ok && plan_reading(pipeline, plan, &sources, options) &&
         import_sources(timeline, &sources, options);
    sources_finish(&sources);
    timeline_mask_users(timeline, options);
    return ok && choose_scope(pipeline, plan);
}

void pipeline_analyse(struct pipeline *pipeline)
{
    progress_step(0, "explaining the frames");
    wait_graph_init(&pipeline->graph, &pipeline->timeline);
    analysis_init(&pipeline->analysis, &pipeline->graph, pipeline->scope, &pipeline->report);
    analysis_run(&pipeline->analysis);
    progress_end();
}

void pipeline_finish(struct pipeline *pipeline)
{
    analysis_finish(&pipeline->analysis);
    report_finish(&pipeline->report);
    wait_graph_finish(&pipeline->graph);
    vec_finish(&pipeline->shown);
    timeline_finish(&pipeline->timeline);
}
