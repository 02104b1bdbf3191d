/* hidden_wakers [-v] CAPTURE...: scores the inference of wakers on captures that root recorded.
 *
 * Each capture is read twice, and one copy is made to look like an ordinary user's. Then the true
 * critical path of each frame of the main window is followed, for two measures:
 *
 * - "waker": of the time that the path's threads slept, the share for which the copy names the
 *   true waker, or nobody where a timer or an interrupt woke them. Waits that the Vulkan calls
 *   explain need no inference, and are left out. Where sleeps overlap, each one counts.
 * - "path": the share of the path's time in which the copy's path is on the same thread or queue.
 *
 * -v lists the long sleeps that got the wrong waker. */
#include <stdio.h>
#include <string.h>

#include "analysis/analyse.h"
#include "analysis/critical_path/path.h"
#include "import/import.h"
#include "util/alloc.h"

#define LISTED_NS 5000000

/* Not to be moved. */
struct reading {
    struct timeline timeline;
    struct wait_graph graph;
    struct analysis analysis;
    struct report report;
};

struct share {
    int64_t right_ns, all_ns;
};

struct score {
    struct share by_thread, by_nobody, path;
};

static bool is_verbose;

/* An ordinary user sees a sleep last until the thread runs, but does see who made a thread. */
static void hide_wakes(struct schedule *schedule)
{
    size_t kept = 0;

    vec_foreach (state, &schedule->states) {
        struct thread_state *last = kept ? &schedule->states.items[kept - 1] : NULL;

        if (state->kind == THREAD_WOKEN && last && last->thread == state->thread && !last->exits) {
            last->end_ns = state->end_ns;
            last->exits = state->exits;
            continue;
        }
        if (state->kind != THREAD_WOKEN)
            state->waker = 0;
        schedule->states.items[kept++] = *state;
    }
    schedule->states.count = kept;
    schedule->has_wakers = false;
}

static void hide_kernel(struct profile *profile)
{
    size_t kept = 0;

    vec_foreach (sample, &profile->samples) {
        if (!profile_frame(profile, sample->stack)->in_kernel)
            profile->samples.items[kept++] = *sample;
    }
    profile->samples.count = kept;
    profile->user_only = true;
}

static bool reading_import(struct reading *reading, const char *path)
{
    timeline_init(&reading->timeline);
    return import_inputs(&reading->timeline,
                         &(struct import_options){.paths = &path, .path_count = 1});
}

static void reading_analyse(struct reading *reading)
{
    wait_graph_init(&reading->graph, &reading->timeline);
    analysis_init(&reading->analysis, &reading->graph, WHOLE_SCOPE, &reading->report);
    analysis_run(&reading->analysis);
}

static void reading_finish(struct reading *reading)
{
    analysis_finish(&reading->analysis);
    report_finish(&reading->report);
    wait_graph_finish(&reading->graph);
    timeline_finish(&reading->timeline);
}

/* NULL if there are no frames. */
static const struct series *main_series(const struct reading *reading)
{
    return reading->report.processes.count ? reading->report.processes.items->series.items : NULL;
}

static void print_thread(const struct reading *reading, const char *before, thread_id thread)
{
    const struct report *report = &reading->report;

    if (thread)
        printf("%s%s (%d)", before,
               strtab_get(&report->strings, report->thread_names.items[thread]),
               reading->timeline.threads.items[thread].tid);
    else
        printf("%snobody", before);
}

static void print_miss(const struct reading *truth, const struct thread_state *sleep,
                       thread_id inferred)
{
    printf("  %.1f ms up to %.6f s", (double)(sleep->end_ns - sleep->begin_ns) / 1e6,
           (double)sleep->end_ns / 1e9);
    print_thread(truth, ": ", sleep->thread);
    print_thread(truth, " was woken by ", sleep->waker);
    print_thread(truth, ", not by ", inferred);
    putchar('\n');
}

/* The sleep that the path comes to at the beginning of `step`, if it then goes on to that sleep's
 * waker, or stays in a sleep that no thread ended. */
static const struct thread_state *sleep_before(const struct schedule *schedule,
                                               const struct step *step, const struct step *earlier)
{
    thread_id thread = step->executor.thread;
    const struct thread_state *sleep =
        thread ? schedule_state_at(schedule, thread, step->begin_ns - 1) : NULL;

    if (!sleep || sleep->kind != THREAD_ASLEEP || sleep->end_ns != step->begin_ns)
        return NULL;
    return earlier->executor.thread == (sleep->waker ? sleep->waker : thread) ? sleep : NULL;
}

static void score_wakers(struct score *score, const struct reading *truth,
                         const struct reading *copy, const step_list *steps)
{
    for (size_t i = 0; i + 1 < steps->count; i++) {
        const struct thread_state *sleep =
            sleep_before(&truth->timeline.schedule, &steps->items[i], &steps->items[i + 1]);
        if (!sleep)
            continue;

        const struct thread_state *hidden =
            schedule_state_at(&copy->timeline.schedule, sleep->thread, sleep->begin_ns);
        thread_id inferred = wait_graph_sleep_end(&copy->graph, hidden).thread;
        /* A worker may have been idle for many frames, of which only this one waited. */
        int64_t slept_ns = sleep->end_ns - MAX(sleep->begin_ns, vec_last(steps)->begin_ns);
        struct share *share = sleep->waker ? &score->by_thread : &score->by_nobody;

        share->all_ns += slept_ns;
        if (inferred == sleep->waker)
            share->right_ns += slept_ns;
        else if (is_verbose && slept_ns >= LISTED_NS)
            print_miss(truth, sleep, inferred);
    }
}

static void score_path(struct share *share, const step_list *steps, const step_list *inferred)
{
    size_t first = 0;

    vec_foreach (step, steps) {
        share->all_ns += step->end_ns - step->begin_ns;
        while (first < inferred->count && inferred->items[first].begin_ns >= step->end_ns)
            first++;
        for (size_t i = first; i < inferred->count && inferred->items[i].end_ns > step->begin_ns;
             i++) {
            const struct step *other = &inferred->items[i];
            if (executor_equals(step->executor, other->executor))
                share->right_ns +=
                    MIN(step->end_ns, other->end_ns) - MAX(step->begin_ns, other->begin_ns);
        }
    }
}

static struct score score_frames(struct reading *truth, struct reading *copy)
{
    const struct series *series = main_series(truth), *copied = main_series(copy);
    struct path path = {0}, inferred = {0};
    struct score score = {0};

    for (size_t i = 0; i < series->rows.count; i++) {
        if (!frame_has_path(&series->rows.items[i]))
            continue;
        series_path(&path, &truth->analysis, series, &series->rows.items[i], MEASURE_FRAME);
        series_path(&inferred, &copy->analysis, copied, &copied->rows.items[i], MEASURE_FRAME);
        score_wakers(&score, truth, copy, &path.steps);
        score_path(&score.path, &path.steps, &inferred.steps);
    }
    path_finish(&path);
    path_finish(&inferred);
    return score;
}

static bool score_capture(struct score *score, const char *path)
{
    struct reading truth = {0}, copy = {0};
    bool ok = reading_import(&truth, path) && reading_import(&copy, path);

    if (ok) {
        hide_wakes(&copy.timeline.schedule);
        hide_kernel(&copy.timeline.profile);
        reading_analyse(&truth);
        reading_analyse(&copy);
        ok = truth.timeline.schedule.has_wakers && main_series(&truth);
        if (ok)
            *score = score_frames(&truth, &copy);
        else
            fprintf(stderr, "%s: it needs frames, and wakers: record as root, with tracefs\n",
                    path);
    }
    reading_finish(&truth);
    reading_finish(&copy);
    return ok;
}

static struct share share_sum(struct share a, struct share b)
{
    return (struct share){a.right_ns + b.right_ns, a.all_ns + b.all_ns};
}

static void print_score(const struct score *score, const char *name)
{
    const struct share shares[] = {share_sum(score->by_thread, score->by_nobody), score->by_thread,
                                   score->by_nobody, score->path};

    for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
        printf("%5.1f%% of %5.1f s  ",
               100.0 * (double)shares[i].right_ns / (double)MAX(shares[i].all_ns, 1),
               (double)shares[i].all_ns / 1e9);
    puts(name);
}

int main(int argc, char **argv)
{
    struct score total = {0};

    is_verbose = argc > 1 && !strcmp(argv[1], "-v");
    if (argc < 2 + is_verbose) {
        fputs("usage: hidden_wakers [-v] CAPTURE...\n", stderr);
        return 2;
    }
    printf("%-19s%-19s%-19s%s\n", "right waker", "if it is a thread", "if it is nobody",
           "right path");
    for (int i = 1 + is_verbose; i < argc; i++) {
        struct score score;

        if (!score_capture(&score, argv[i]))
            return 1;
        print_score(&score, argv[i]);
        total = (struct score){share_sum(total.by_thread, score.by_thread),
                               share_sum(total.by_nobody, score.by_nobody),
                               share_sum(total.path, score.path)};
    }
    print_score(&total, "all");
    return 0;
}
