#include "analysis/summary/caveats.h"

#include <fnmatch.h>
#include <string.h>

#include "timeline/facts.h"
#include "util/text.h"

/* Of the critical path's CPU time. */
#define MAX_UNNAMED_SHARE 0.25
#define LONGEST_BATCH_NS 250000000
#define VERDICT_CAVEATS "@(vulkan|size_cap|samples|inferred_frames|frames_in_part)"

static void add(struct analysis *analysis, const char *id, const char *what, const char *remedy)
{
    vec_foreach (caveat, &analysis->report->caveats) {
        if (!strcmp(caveat->id, id))
            return;
    }
    vec_push(&analysis->report->caveats,
             (struct caveat){id, what, remedy, !fnmatch(VERDICT_CAVEATS, id, FNM_EXTMATCH)});
}

static void check_sampling(struct analysis *analysis, const struct timeline *timeline)
{
    if (!timeline->profile.samples.count && !timeline->schedule.states.count)
        add(analysis, "samples", "No CPU samples: time outside Vulkan calls is unexplained",
            "capture with `qprof record`");
    else if (!timeline->schedule.states.count)
        add(analysis, "switches", "No context switches: sleeps and preemption are unexplained",
            "use `qprof record`, or add --switch-events to perf record");
    else if (timeline->profile.user_only)
        add(analysis, "wakers", "Wakers are inferred, and kernel time is unsampled",
            "record as root");
    else if (!timeline->schedule.has_wakers)
        add(analysis, "wakers", "Wakers are inferred", "record as root, with tracefs mounted");
    if (timeline->profile.clock_inferred)
        add(analysis, "sample_clock",
            "The samples' times are inferred, and may be milliseconds off",
            "add -k CLOCK_MONOTONIC to perf record");
}

/* The last batches before a stop have their timestamps in what was left out. */
static bool ends_unrecorded(const struct analysis *analysis, const struct slice *batch)
{
    const struct lookup *lookup = analysis->lookup;
    process_id process = lookup->timeline->tracks.items[batch->track].process;
    int64_t stopped_ns = lookup->timeline->processes.items[process].stopped_ns;
    int64_t end_ns = batch->begin_ns + LONGEST_BATCH_NS;

    return (stopped_ns && stopped_ns < end_ns) ||
           lookup_has_omission(lookup, process, batch->begin_ns, end_ns);
}

static void check_slices(struct analysis *analysis, const struct timeline *timeline)
{
    vec_foreach (slice, &timeline->slices) {
        if (!scope_overlaps(analysis->scope, slice->begin_ns, slice->end_ns))
            continue;
        if (slice->category == CATEGORY_LOST)
            add(analysis, "lost", "Some events were lost",
                "the trace's \"Lost events\" tracks say when and why");
        else if (slice->category == CATEGORY_GPU_UNTIMED && !ends_unrecorded(analysis, slice))
            add(analysis, "gpu_times", "Some batches have no GPU times",
                "the trace gives each one's reason");
        else if (slice->category == CATEGORY_GPU && slice->flags & SLICE_INFERRED)
            add(analysis, "gpu_clock", "GPU times are estimated from submits and fences",
                "use a driver with VK_EXT_calibrated_timestamps");
    }
}

static void add_untimed(struct analysis *analysis, const char *id, uint64_t count, const char *why,
                        const char *remedy)
{
    struct strtab *strings = &analysis->report->strings;

    if (count)
        add(analysis, id,
            report_text(analysis->report,
                        strtab_printf(strings, "%s labels or passes were left untimed, %s",
                                      text_count(count).text, why)),
            remedy);
}

static void check_regions(struct analysis *analysis, const struct untimed_regions *untimed)
{
    add_untimed(analysis, "label_budget", untimed->over_budget,
                "the innermost first, so as not to slow the frames",
                "raise QPROF_TIMESTAMP_BUDGET, which is 5 (percent of a frame)");
    add_untimed(analysis, "label_tiler", untimed->in_tiled_passes,
                "since they are inside render passes on a tiling GPU", "put labels around passes");
    add_untimed(analysis, "label_counters", untimed->beside_counters,
                "since the program has VK_KHR_performance_query on", "run it without that");
}

static bool has_untimed_regions(const struct timeline *timeline)
{
    const struct untimed_regions *untimed = &timeline->graphics.untimed_regions;

    return untimed->over_budget || untimed->in_tiled_passes || untimed->beside_counters;
}

/* The recorder notes whether a larger size would have helped. Its default is the largest. */
static const char *remedy_for_cut_stacks(const struct timeline *timeline)
{
    if (facts_include(timeline, "stack_size"))
        return "record with a larger --stack-size";
    if (facts_include(timeline, "qprof"))
        return "they are very deep, or pass through code without unwind tables";
    return "use `qprof record`, or give perf record --call-graph dwarf,65528";
}

static void check_stacks(struct analysis *analysis, const struct process_report *process)
{
    const struct profile *profile = &analysis->report->stacks;
    double all_ns = 0, unnamed_ns = 0, cut_ns = 0;

    vec_foreach (cost, &process->path_costs.items) {
        stack_id root = cost->stack;
        if (cost->cause != CAUSE_CPU || !root)
            continue;

        while (profile_caller(profile, root))
            root = profile_caller(profile, root);
        stack_id owner = functions_own_part(&analysis->functions, cost->stack);
        all_ns += cost->ns;
        unnamed_ns += profile_frame(profile, owner)->kind == FRAME_UNNAMED ? cost->ns : 0;
        cut_ns += profile_frame(profile, root)->kind == FRAME_CUT ? cost->ns : 0;
    }
    if (all_ns > 0 && unnamed_ns > MAX_UNNAMED_SHARE * all_ns)
        add(analysis, "symbols", "Much of the code has no names",
            "give its debug files with --symbols DIR");
    if (all_ns > 0 && cut_ns > MAX_UNNAMED_SHARE * all_ns)
        add(analysis, "stacks", "Many stacks are cut short",
            remedy_for_cut_stacks(analysis->timeline));
}

static struct caveat about_symbols(struct report *report, const struct unnamed_code *code)
{
    string_id what = strtab_printf(&report->strings, "%s has no symbols", code->module);

    return (struct caveat){"culprit_symbols", report_text(report, what), code->remedy, false};
}

/* The first counts, which is of the costliest hitches. */
static void check_culprit(struct analysis *analysis, const struct unnamed_code *code)
{
    if (!code->module)
        return;

    struct caveat caveat = about_symbols(analysis->report, code);
    add(analysis, caveat.id, caveat.what, caveat.remedy);
}

static void check_omissions(struct analysis *analysis, const struct series *series)
{
    const struct timeline *timeline = analysis->timeline;
    size_t count = 0;

    vec_foreach (row, &series->rows)
        count += !row->is_omitted;
    if (count == series->rows.count)
        return;

    string_id what =
        strtab_printf(&analysis->report->strings,
                      "The verdict and the totals are of %s frames, whose events were %s",
                      text_count(count).text, timeline->is_excerpt ? "read" : "kept");
    add(analysis, "frames_in_part", report_text(analysis->report, what),
        timeline->is_excerpt ? "choose others with --frames, or raise --read-limit"
                             : "the trace's \"Not recorded\" track shows the rest");
}

static const char *describe_unit(struct analysis *analysis, unsigned submit_count)
{
    struct strtab *strings = &analysis->report->strings;

    return strtab_get(
        strings,
        strtab_printf(strings, "Frames are inferred: each is one round of a loop with %u submit%s",
                      submit_count, submit_count == 1 ? "" : "s"));
}

static void explain_lack_of_frames(struct analysis *analysis, process_id process)
{
    const struct timeline *timeline = analysis->timeline;

    vec_foreach (frame, &timeline->graphics.frames) {
        if (timeline->tracks.items[timeline->slices.items[frame->slice].track].process == process) {
            add(analysis, "frames", "The capture has frames, but none in the chosen part",
                "choose another with --time or --frames");
            return;
        }
    }
    add(analysis, "frames", "Nothing was presented, so there are no frames",
        "mark frames with VK_EXT_frame_boundary, or ITT's __itt_frame_begin_v3");
}

static void check_process(struct analysis *analysis, const struct process_report *process)
{
    vec_foreach (group, &process->groups)
        check_culprit(analysis, &group->worst->unnamed);
    vec_foreach (slowdown, &process->slowdowns)
        check_culprit(analysis, &slowdown->blame.unnamed);
    check_stacks(analysis, process);
    if (process->series.count)
        check_omissions(analysis, process->series.items);
    else if (analysis->timeline->is_excerpt)
        add(analysis, "frames_in_part", "Only a part of the capture was read",
            "choose another with --time, or raise --read-limit");
    if (!process->series.count && process->freeze.ms <= 0)
        explain_lack_of_frames(analysis, process->process);
    if (process->series.count && process->series.items->rows.items->frame->inferred_submits)
        add(analysis, "inferred_frames",
            describe_unit(analysis, process->series.items->rows.items->frame->inferred_submits),
            "mark frames with VK_EXT_frame_boundary or ITT");
    if (process->series.count && process->series.items->rows.items->frame->present &&
        !process->series.items->measures[MEASURE_LATENCY].count)
        add(analysis, "display", "Display times are unknown",
            "the window system gave none; docs/reference/display.md lists what does");
    if (process->series.count && process->series.items->display.source == DISPLAY_SOURCE_XWAYLAND)
        add(analysis, "xwayland", "Display times are Xwayland's, and not those of scanout",
            "run the program on Wayland itself");
    if (process->gpu.busy_ms > 0 && !process->labels.items.count &&
        !has_untimed_regions(analysis->timeline))
        add(analysis, "labels", "GPU work has no labels",
            "leave QPROF_RENDER_PASSES on, or under Proton record with --labels");
}

static bool has_module(const struct timeline *timeline, const char *pattern)
{
    vec_foreach (binary, &timeline->profile.binaries) {
        if (!fnmatch(pattern, basename(strtab_get(&timeline->strings, binary->path)), FNM_EXTMATCH))
            return true;
    }
    return false;
}

static void explain_emptiness(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;
    const char *why, *remedy = "run a Vulkan program under `qprof record` or QPROF=1, past "
                               "any --delay or pause";
    bool has_calls = false;

    for (slice_id id = 1; id < timeline->slices.count; id++)
        has_calls |= timeline->slices.items[id].category == CATEGORY_VULKAN;
    if (has_calls) {
        why = ", since the program set Vulkan up and submitted nothing";
        remedy = "see whether it failed at its start, or was stopped too soon";
    } else if (has_module(timeline, "libVkLayer_qprof*")) {
        why = ", though qprof's layer was loaded";
        remedy = "let the program make a device and draw, past any --delay or pause";
    } else if (has_module(timeline, "libvulkan.so*")) {
        why = ", since the program loaded Vulkan without qprof's layer";
        remedy = "`qprof doctor` checks that the layer can be found";
    } else if (has_module(timeline, "lib@(GL|GLX|EGL|OpenGL|GLESv2).so*")) {
        why = ", since the program loaded OpenGL and not Vulkan";
        remedy = "choose its Vulkan renderer, or set MESA_LOADER_DRIVER_OVERRIDE=zink";
    } else if (timeline->profile.samples.count) {
        why = ", and the program shows no use of Vulkan";
    } else {
        why = " in these inputs";
    }

    string_id what =
        strtab_printf(&analysis->report->strings, "No Vulkan work was recorded%s", why);
    add(analysis, "vulkan", report_text(analysis->report, what), remedy);
}

void caveats_find(struct analysis *analysis)
{
    const struct timeline *timeline = analysis->timeline;

    if (!timeline->graphics.queues.count && !timeline->graphics.frames.count &&
        !(analysis->report->processes.count &&
          process_report_has_graphics(analysis->report->processes.items)))
        explain_emptiness(analysis);
    if (timeline->reached_cap)
        add(analysis, "size_cap", "Recording stopped early, at the cap on the capture's size",
            "raise --max-size or QPROF_MAX_SIZE, or use --keep-hitches");
    if (timeline->graphics.frames.count &&
        lookup_slice(analysis->lookup, timeline->graphics.frames.items->present)->category ==
            CATEGORY_VKD3D) {
        add(analysis, "gpu_clock", "GPU times are when vkd3d-proton saw its fences",
            "capture with `qprof record`");
        add(analysis, "display", "Display times are unknown", "capture with `qprof record`");
    }
    check_slices(analysis, timeline);
    check_regions(analysis, &timeline->graphics.untimed_regions);
    check_sampling(analysis, timeline);
    vec_foreach (process, &analysis->report->processes)
        check_process(analysis, process);
}

static bool lost_events_in(const struct timeline *timeline, const struct frame_row *row)
{
    vec_foreach (slice, &timeline->slices) {
        if (slice->category == CATEGORY_LOST && slice->begin_ns <= row->end_ns &&
            slice->end_ns >= row->begin_ns)
            return true;
    }
    return false;
}

static bool could_change(const struct caveat *caveat, const struct finding *finding,
                         const struct analysis *analysis)
{
    const struct hitch *blame = &finding->blame;
    bool is_sure = blame->confidence >= SURE_CONFIDENCE;
    bool is_on_gpu = blame->cause == CAUSE_GPU;
    bool is_on_thread = blame->executor.thread;
    const struct {
        const char *id;
        bool applies;
    } rules[] = {
        {"samples", is_on_thread && blame->cause != CAUSE_COMPILE && blame->cause != CAUSE_PRESENT},
        {"switches", is_on_thread && !is_sure},
        {"wakers", is_on_thread && !is_sure && (blame->inferred || blame->cause == CAUSE_BLOCKED)},
        {"sample_clock", blame->cause == CAUSE_CPU && finding->kind == FINDING_HITCHES},
        {"stacks", blame->cause == CAUSE_CPU && !is_sure},
        {"gpu_clock", is_on_gpu},
        {"gpu_times", blame->executor.queue && !is_sure},
        {"labels", is_on_gpu},
        {"xwayland", blame->measure != MEASURE_FRAME},
    };

    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        if (!strcmp(caveat->id, rules[i].id))
            return rules[i].applies;
    }
    return !strcmp(caveat->id, "lost") && blame->row &&
           lost_events_in(analysis->timeline, blame->row);
}

void caveats_add_to_finding(struct finding *finding, struct analysis *analysis)
{
    if (finding->blame.unnamed.module)
        vec_push(&finding->caveats, about_symbols(analysis->report, &finding->blame.unnamed));
    vec_foreach (caveat, &analysis->report->caveats) {
        if (could_change(caveat, finding, analysis))
            vec_push(&finding->caveats, *caveat);
    }
}
