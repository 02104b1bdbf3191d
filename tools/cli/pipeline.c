#include "cli/pipeline.h"

#include "import/sources.h"
#include "privacy/timeline_mask.h"
#include "util/message.h"
#include "util/progress.h"

static void survey(struct timeline *timeline, const struct read_plan *plan,
                   const struct sources *sources, const struct import_options *options)
{
    struct timeline frames;

    /* The real reading will say all that there is to say. */
    message_mute(true);
    timeline_init(&frames);
    frames.is_excerpt = true;
    import_sources(&frames, sources, options);
    for (timeline->is_excerpt = true; plan && timeline->is_excerpt; plan = plan->also) {
        span_list wanted = {0};

        timeline->is_excerpt =
            excerpt_choose(plan, &frames, sources_divisible_size(sources), &wanted);
        vec_append(&timeline->excerpt, wanted.items, wanted.count);
        vec_finish(&wanted);
    }
    spans_merge(&timeline->excerpt, 0);
    timeline_finish(&frames);
    message_mute(false);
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
    if (ok && excerpt_is_needed(plan, sources_divisible_size(&sources)))
        survey(timeline, plan, &sources, options);
    ok = ok && import_sources(timeline, &sources, options);
    sources_finish(&sources);
    timeline_mask_users(timeline, options);
    return ok && selection_resolve(&plan->selection, timeline, &pipeline->scope) &&
           excerpt_to_show(&plan->selection, timeline, pipeline->scope, &pipeline->shown);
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
