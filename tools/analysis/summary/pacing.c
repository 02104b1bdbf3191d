#include "analysis/summary/pacing.h"

#include <math.h>

#include "analysis/summary/frame_split.h"
#include "util/time.h"

/* Of a frame. */
#define LEAST_SLACK_SHARE 0.05
#define LARGEST_JITTER_SHARE 0.25
/* How much more unevenly a pacer begins than it ends. */
#define LEAST_GIVE 1.3
#define LEAST_FRAMES 20

/* A place where a path waits for nobody. */
struct slack_site {
    enum pacer kind;
    struct executor executor;
    stack_id function;
    double ns, frames_ns; /* its own time, and that of the frames in which it had some */

    const struct frame_row *row; /* the latest that it was in */
    struct span now, before;     /* in that frame, and in the one before it */
    double now_ns;
    double begin_jitter_ns, end_jitter_ns;
    size_t pairs;
};

struct visit {
    struct pacing *pacing;
    struct analysis *analysis;
    const struct frame_row *row;
    int sign;
};

/* A spin goes by its function. Not every sleep has a stack, so those go by their thread. */
static void add_slack(const struct visit *visit, struct slack_site found, struct span span,
                      int64_t ns)
{
    struct pacing *pacing = visit->pacing;
    struct executor pool = analysis_pool_of(visit->analysis, found.executor);
    uint64_t key = found.kind == PACER_SPIN
                       ? function_key(&visit->analysis->report->stacks, found.function)
                       : found.kind;

    if (!map_get(&pacing->site_ids, key, pool.thread)) {
        vec_push(&pacing->sites, found);
        map_put(&pacing->site_ids, key, pool.thread, (uint32_t)pacing->sites.count);
    }

    struct slack_site *site =
        &pacing->sites.items[map_get(&pacing->site_ids, key, pool.thread) - 1];
    site->ns += (double)(visit->sign * ns);
    if (visit->sign < 0)
        return;
    if (site->row != visit->row) {
        site->before = site->row == visit->row - 1 ? site->now : (struct span){0};
        site->row = visit->row;
        site->now = span;
        site->now_ns = 0;
    }
    if (found.function && (!site->function || (double)ns > site->now_ns))
        site->function = found.function;
    site->now =
        (struct span){MIN(site->now.begin_ns, span.begin_ns), MAX(site->now.end_ns, span.end_ns)};
    site->now_ns += (double)ns;
}

static void add_step(const struct visit *visit, const struct step *step)
{
    static const enum pacer kinds[CAUSE_COUNT] = {[CAUSE_PRESENT] = PACER_DISPLAY,
                                                  [CAUSE_BLOCKED] = PACER_SLEEP,
                                                  [CAUSE_SYNC] = PACER_SIGNAL};
    struct functions *functions = &visit->analysis->functions;

    if (step->kind != STEP_RUNNING) {
        stack_id stack = step->state ? step->state->stack : 0;
        if (kinds[step->cause] && step->kind != STEP_STOPPED &&
            !(step->cause == CAUSE_BLOCKED && step->state && step->state->sleep.is_untimed))
            add_slack(visit,
                      (struct slack_site){kinds[step->cause], step->executor,
                                          .function = functions_own_part(functions, stack)},
                      (struct span){step->begin_ns, step->end_ns}, step->end_ns - step->begin_ns);
        return;
    }

    struct sample_range samples = profile_samples(
        &visit->analysis->timeline->profile, step->executor.thread, step->begin_ns, step->end_ns);
    for (const struct sample *sample = samples.items; samples.count--; sample++) {
        if (functions_stack_traits(functions, sample->stack) & TRAIT_CLOCK)
            add_slack(visit,
                      (struct slack_site){PACER_SPIN, step->executor,
                                          .function = functions_own_part(functions, sample->stack)},
                      (struct span){sample->time_ns, sample->time_ns}, sample->weight_ns);
    }
}

static double jitter_ns(int64_t interval_ns, double period_ns)
{
    return fmin(fabs((double)interval_ns - period_ns), LARGEST_JITTER_SHARE * period_ns);
}

void pacing_add_frame(struct pacing *pacing, struct analysis *analysis, const struct series *series,
                      const struct frame_row *row, const struct path *path)
{
    double period_ns = series->measures[MEASURE_FRAME].p50 * NS_PER_MS;
    double frame_ns = (double)(row->end_ns - row->begin_ns);

    path_foreach (step, sign, path)
        add_step(&(struct visit){pacing, analysis, row, sign}, step);
    pacing->frame_count++;
    pacing->frames_ns += frame_ns;
    vec_foreach (site, &pacing->sites) {
        if (site->row != row)
            continue;
        site->frames_ns += frame_ns;
        if (!site->before.end_ns)
            continue;
        site->begin_jitter_ns += jitter_ns(site->now.begin_ns - site->before.begin_ns, period_ns);
        site->end_jitter_ns += jitter_ns(site->now.end_ns - site->before.end_ns, period_ns);
        site->pairs++;
    }
}

static double give_of(const struct slack_site *site)
{
    return site->pairs >= LEAST_FRAMES ? site->begin_jitter_ns / fmax(site->end_jitter_ns, 1) : 0;
}

static bool is_regular(const struct pacing *pacing, const struct slack_site *site)
{
    return site->ns >= LEAST_SLACK_SHARE * pacing->frames_ns &&
           site->frames_ns > pacing->frames_ns / 2;
}

/* Where the work is as even as the frames, any sleep might be the pacer, but not any spin. */
static bool is_pacer(const struct pacing *pacing, const struct slack_site *site, bool is_even)
{
    return is_regular(pacing, site) &&
           ((is_even && site->kind != PACER_SPIN) || give_of(site) > LEAST_GIVE);
}

/* One that ends as unevenly as it begins, among uneven frames, only adds to them. */
static bool is_fixed_sleep(const struct slack_site *site, bool is_even)
{
    return site->kind == PACER_SLEEP && !is_even && give_of(site) >= 1 / LEAST_GIVE &&
           give_of(site) <= LEAST_GIVE;
}

static const struct slack_site *find_pacer(const struct pacing *pacing, const struct series *series,
                                           bool mostly_waits)
{
    const struct slack_site *pacer = NULL, *spin = NULL;

    vec_foreach (site, &pacing->sites) {
        if (((mostly_waits && site->kind != PACER_SPIN) ||
             is_pacer(pacing, site, series->is_paced)) &&
            (!pacer || site->ns > pacer->ns))
            pacer = site;
        if (site->kind == PACER_SPIN && is_regular(pacing, site) &&
            (!spin || give_of(site) > give_of(spin)))
            spin = site;
    }
    /* Something must be watching the clock. */
    return !pacer && series->keeps_time ? spin : pacer;
}

/* A limiter that does not trust its timer sleeps, and then spins. */
static double slack_ns(const struct pacing *pacing, const struct analysis *analysis,
                       const struct slack_site *pacer, bool is_even)
{
    const struct profile *stacks = &analysis->report->stacks;
    double ns = 0;

    vec_foreach (site, &pacing->sites) {
        if (site == pacer || is_pacer(pacing, site, is_even) ||
            (site->kind == PACER_SPIN &&
             function_key(stacks, site->function) == function_key(stacks, pacer->function)))
            ns += site->ns;
    }
    return ns;
}

/* The pacer may hold a thread that has little else to do, while another is nearly full. */
static double room_ms(const struct analysis *analysis, const struct series *series,
                      const struct slack_site *pacer, double slack_ms)
{
    int32_t pid = analysis->timeline->processes.items[series->process].pid;
    thread_id main_thread = timeline_find_thread(analysis->timeline, pid, pid);
    double main_ms = main_thread && main_thread != pacer->executor.thread
                         ? frame_split_wait_ms(series, analysis->lookup, main_thread)
                         : 0;

    /* A main thread that never waits is spinning, or has no part in the frames. */
    if (main_ms >= LEAST_SLACK_SHARE * series->measures[MEASURE_FRAME].p50)
        slack_ms = fmin(slack_ms, main_ms);
    return fmax(fmin(slack_ms, series->split_ms[SPLIT_GPU_WAIT]), 0);
}

void pacing_conclude(struct pacing *pacing, struct analysis *analysis, struct series *series,
                     struct verdict *verdict)
{
    const struct slack_site *pacer = find_pacer(pacing, series, verdict->bound == BOUND_PRESENT);
    bool is_even = series->is_paced;

    if (pacer) {
        verdict->executor = pacer->executor;
        verdict->culprit =
            pacer->function ? report_function(analysis->report, pacer->function) : NULL;
    }
    if (pacer && is_fixed_sleep(pacer, is_even)) {
        verdict->bound = BOUND_WAITING;
    } else if (pacer) {
        series->is_paced |= is_pacer(pacing, pacer, is_even);
        series->pacer = pacer->kind;
        series->pacer_stack = pacer->function;
        if (series->is_paced || verdict->bound != BOUND_PRESENT)
            verdict->frame_share = pacer->frames_ns / pacing->frames_ns;
        verdict->bound = BOUND_PRESENT;
        verdict->pacer = pacer->kind;
        verdict->slack_ms = room_ms(analysis, series, pacer,
                                    slack_ns(pacing, analysis, pacer, is_even) / NS_PER_MS /
                                        (double)pacing->frame_count);
    }
    vec_finish(&pacing->sites);
    map_finish(&pacing->site_ids);
}
