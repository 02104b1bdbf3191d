#include "import/sideband/gpu_clock.h"

#include <math.h>

#include "util/alloc.h"

/* A pair this much worse than the median was preempted half-way. */
#define OUTLIER_FACTOR 4
#define MIN_OUTLIER_NS 20e3
/* No drift explains a difference of more than this between the two clocks. */
#define MAX_DRIFT 0.01
#define MIN_JUMP_NS 100e3
#define MIN_BASELINE_NS 50e6
/* How far a span may lie outside the host's times, and how many may do so. */
#define TOLERANCE_NS 200e3
#define MAX_CONTRADICTIONS 0.02
/* The drift is taken to be constant for this long. Over more, a jump could pass for drift. */
#define WINDOW_NS 4e9
/* Keeps the estimated drift at zero unless the spans speak against that. */
#define DRIFT_PENALTY 0.1

struct gpu_point {
    int64_t from_ns; /* serves the spans that were done from then on */
    int64_t host_ns;
    uint64_t ticks;
    double unwrapped; /* ticks since the start of the run */
    size_t run;
};

/* Points with no jump between them. */
struct gpu_run {
    size_t first, count;
    double period_ns; /* beyond its ends */
};

/* One span's limits on host time minus GPU time, in a window's own coordinates. */
struct limits {
    double begin_ns, lowest_ns;
    double end_ns, highest_ns;
};

typedef VEC(struct limits) window_limits;
typedef VEC(double) numbers;

/* From `from` to `to`, adding the whole turns of the counter that come closest to `expected`. */
static double ticks_between(const struct gpu_clock *clock, uint64_t from, uint64_t to,
                            double expected)
{
    uint64_t forward = (to - from) & clock->mask;
    double turn = (double)clock->mask + 1;
    double nearest =
        forward <= clock->mask / 2 ? (double)forward : -(double)(clock->mask - forward) - 1;

    return nearest + turn * round((expected - nearest) / turn);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Frees the numbers. */
static double take_median(numbers *values, double otherwise)
{
    vec_sort(values, compare_numbers);
    double median = values->count ? values->items[values->count / 2] : otherwise;
    vec_finish(values);
    return median;
}

static int compare_pairs(const void *a, const void *b)
{
    return COMPARE(((const struct gpu_pair *)a)->host_ns, ((const struct gpu_pair *)b)->host_ns);
}

static int compare_spans(const void *a, const void *b)
{
    return COMPARE(((const struct gpu_span *)a)->done_ns, ((const struct gpu_span *)b)->done_ns);
}

static void drop_bad_pairs(struct gpu_clock *clock, gpu_pairs *pairs)
{
    numbers errors = {0};
    size_t kept = 0;

    vec_foreach (pair, pairs)
        vec_push(&errors, (double)pair->error_ns);
    clock->error_ns = (int64_t)take_median(&errors, 0);

    double limit_ns = fmax(OUTLIER_FACTOR * (double)clock->error_ns, MIN_OUTLIER_NS);
    vec_foreach (pair, pairs) {
        if ((double)pair->error_ns <= limit_ns &&
            (!kept || pair->host_ns > pairs->items[kept - 1].host_ns))
            pairs->items[kept++] = *pair;
    }
    pairs->count = kept;
}

/* Some drivers round timestampPeriod, and some get it wrong. */
static double measure_period(const struct gpu_clock *clock, const gpu_pairs *pairs)
{
    numbers periods = {0};

    for (size_t i = 1; i < pairs->count; i++) {
        const struct gpu_pair *from = &pairs->items[i - 1], *to = &pairs->items[i];
        double ns = (double)(to->host_ns - from->host_ns);
        double ticks = ticks_between(clock, from->ticks, to->ticks, ns / clock->period_ns);
        if (ns >= MIN_BASELINE_NS && ticks > 0)
            vec_push(&periods, ns / ticks);
    }
    /* With fewer, the median could be a jump. */
    if (periods.count < 3)
        periods.count = 0;
    return take_median(&periods, clock->period_ns);
}

static void start_run(struct gpu_clock *clock, struct gpu_point point, double period_ns)
{
    point.run = clock->runs.count;
    vec_push(&clock->runs, (struct gpu_run){clock->points.count, 1, period_ns});
    vec_push(&clock->points, point);
}

static void fit_pairs(struct gpu_clock *clock, gpu_pairs *pairs)
{
    drop_bad_pairs(clock, pairs);
    double period_ns = measure_period(clock, pairs);

    vec_foreach (pair, pairs) {
        struct gpu_point point = {pair->host_ns, pair->host_ns, pair->ticks, 0, 0};
        if (pair == pairs->items) {
            start_run(clock, point, period_ns);
            continue;
        }

        struct gpu_point previous = *vec_last(&clock->points);
        double ns = (double)(point.host_ns - previous.host_ns);
        double ticks = ticks_between(clock, previous.ticks, point.ticks, ns / period_ns);
        double slack_ns =
            MIN_JUMP_NS + MAX_DRIFT * ns + (double)(pair->error_ns + pair[-1].error_ns);
        if (ticks <= 0 || ns > WINDOW_NS || fabs(ticks * period_ns - ns) > slack_ns) {
            start_run(clock, point, period_ns);
            continue;
        }

        struct gpu_run *run = vec_last(&clock->runs);
        double run_ns = (double)(point.host_ns - clock->points.items[run->first].host_ns);
        point.run = previous.run;
        point.unwrapped = previous.unwrapped + ticks;
        if (run_ns >= MIN_BASELINE_NS)
            run->period_ns = run_ns / point.unwrapped;
        run->count++;
        vec_push(&clock->points, point);
    }
}

/* The width of the band of lines with this drift that meet all limits, and its middle. */
static double band_width(const window_limits *window, double drift, double *middle_ns)
{
    double lowest_ns = -INFINITY, highest_ns = INFINITY;

    vec_foreach (limits, window) {
        lowest_ns = fmax(lowest_ns, limits->lowest_ns - drift * limits->begin_ns);
        highest_ns = fmin(highest_ns, limits->highest_ns - drift * limits->end_ns);
    }
    *middle_ns = (lowest_ns + highest_ns) / 2;
    return highest_ns - lowest_ns;
}

/* Takes the middle of the widest band. The width is concave in the drift, so thirds find it. */
static void fit_window(struct gpu_clock *clock, const struct gpu_span *first,
                       const window_limits *window)
{
    double length_ns = fabs(vec_last(window)->end_ns - window->items[0].begin_ns);
    double low = -MAX_DRIFT, high = MAX_DRIFT, middle_ns;

    while (high - low > 1e-8) {
        double a = low + (high - low) / 3, b = high - (high - low) / 3;
        if (band_width(window, a, &middle_ns) - DRIFT_PENALTY * fabs(a) * length_ns <
            band_width(window, b, &middle_ns) - DRIFT_PENALTY * fabs(b) * length_ns)
            low = a;
        else
            high = b;
    }

    double width_ns = fabs(band_width(window, low, &middle_ns));
    struct gpu_point point = {
        .from_ns = first->done_ns,
        .host_ns = first->done_ns + (int64_t)fmax(fmin(middle_ns, 1e18), -1e18),
        .ticks = first->end_ticks,
    };
    start_run(clock, point, clock->period_ns * (1 + low));
    clock->error_ns = MAX(clock->error_ns, (int64_t)fmin(width_ns / 2, 1e18));
}

static struct limits limits_of(const struct gpu_clock *clock, const struct gpu_span *first,
                               const struct gpu_span *span)
{
    double done_ns = (double)(span->done_ns - first->done_ns);
    double end =
        ticks_between(clock, first->end_ticks, span->end_ticks, done_ns / clock->period_ns);
    double begin = end - ticks_between(clock, span->begin_ticks, span->end_ticks, 0);
    struct limits limits = {.begin_ns = begin * clock->period_ns, .end_ns = end * clock->period_ns};

    limits.lowest_ns = (double)(span->not_before_ns - first->done_ns) - limits.begin_ns;
    limits.highest_ns = done_ns - limits.end_ns;
    return limits;
}

static void estimate(struct gpu_clock *clock, const gpu_spans *spans)
{
    const struct gpu_span *end = spans->items + spans->count;
    window_limits window = {0};

    clock->points.count = clock->runs.count = 0;
    clock->error_ns = 0;
    for (const struct gpu_span *first = spans->items, *span; first < end; first = span) {
        struct limits limits = limits_of(clock, first, first);
        double lowest_ns = limits.lowest_ns, highest_ns = limits.highest_ns;

        window.count = 0;
        vec_push(&window, limits);
        for (span = first + 1; span < end; span++) {
            limits = limits_of(clock, first, span);
            double age_ns = (double)(span->done_ns - first->done_ns);
            bool long_enough =
                age_ns > WINDOW_NS && (double)(end[-1].done_ns - first->done_ns) > 1.5 * WINDOW_NS;

            lowest_ns = fmax(lowest_ns, limits.lowest_ns);
            highest_ns = fmin(highest_ns, limits.highest_ns);
            if (long_enough || lowest_ns - highest_ns > MIN_JUMP_NS + MAX_DRIFT * age_ns)
                break;
            vec_push(&window, limits);
        }
        fit_window(clock, first, &window);
    }
    vec_finish(&window);
}

void gpu_clock_init(struct gpu_clock *clock, double period_ns, uint32_t valid_bits,
                    gpu_pairs *pairs, gpu_spans *spans)
{
    size_t contradictions = 0, anchor;

    *clock = (struct gpu_clock){
        .source = pairs->count ? GPU_CLOCK_CALIBRATED : GPU_CLOCK_ESTIMATED,
        .period_ns = period_ns,
        .mask = valid_bits && valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX,
    };
    vec_sort(pairs, compare_pairs);
    vec_sort(spans, compare_spans);

    if (pairs->count) {
        fit_pairs(clock, pairs);
        vec_foreach (span, spans)
            contradictions += !gpu_clock_anchor(clock, span, &anchor);
        if ((double)contradictions > MAX_CONTRADICTIONS * (double)spans->count)
            clock->source = GPU_CLOCK_CONTRADICTED;
    }
    if (clock->source != GPU_CLOCK_CALIBRATED && spans->count)
        estimate(clock, spans);
}

void gpu_clock_finish(struct gpu_clock *clock)
{
    vec_finish(&clock->points);
    vec_finish(&clock->runs);
}

int64_t gpu_clock_to_ns(const struct gpu_clock *clock, size_t anchor, uint64_t ticks)
{
    const struct gpu_point *near = &clock->points.items[anchor];
    const struct gpu_run *run = &clock->runs.items[near->run];
    const struct gpu_point *points = &clock->points.items[run->first];
    double unwrapped = near->unwrapped + ticks_between(clock, near->ticks, ticks, 0);
    double period_ns = run->period_ns;
    size_t after;

    SEARCH_FIRST(after, run->count, points[after].unwrapped > unwrapped);
    const struct gpu_point *from = &points[after ? after - 1 : 0];
    if (after && after < run->count)
        period_ns =
            (double)(from[1].host_ns - from->host_ns) / (from[1].unwrapped - from->unwrapped);

    double offset_ns = round((unwrapped - from->unwrapped) * period_ns);
    return from->host_ns + (int64_t)fmax(fmin(offset_ns, 1e18), -1e18);
}

static double violation_ns(const struct gpu_clock *clock, size_t anchor,
                           const struct gpu_span *span)
{
    double begin_ns = (double)gpu_clock_to_ns(clock, anchor, span->begin_ticks);
    double end_ns = (double)gpu_clock_to_ns(clock, anchor, span->end_ticks);

    return fmax(fmax((double)span->not_before_ns - begin_ns, end_ns - (double)span->done_ns),
                fmax(begin_ns - end_ns, 0));
}

bool gpu_clock_anchor(const struct gpu_clock *clock, const struct gpu_span *span, size_t *anchor)
{
    size_t after;

    SEARCH_FIRST(after, clock->points.count, clock->points.items[after].from_ns > span->done_ns);
    *anchor = after ? after - 1 : 0;
    double best_ns = violation_ns(clock, *anchor, span);

    /* Near a jump, the span may belong to the run on either side. */
    for (size_t other = after > 1 ? after - 2 : 0;
         best_ns > 0 && other <= after && other < clock->points.count; other++) {
        double other_ns = violation_ns(clock, other, span);
        if (other_ns < best_ns) {
            best_ns = other_ns;
            *anchor = other;
        }
    }
    return best_ns <= TOLERANCE_NS + 2 * (double)clock->error_ns;
}
