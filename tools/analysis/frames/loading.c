#include "analysis/frames/loading.h"

#include "analysis/base/statistics.h"
#include "analysis/frames/loaders.h"
#include "analysis/frames/scenes.h"
#include "common/hitch_rule.h"

/* Play is judged by the medians of this many frames. */
#define PLAY_FRAMES 9
/* One frame's submits may be counted in the next, so fewer light frames prove nothing. */
#define LEAST_LIGHT_FRAMES 3
/* More than this is a scene, however much larger the next one is. */
#define MOST_LIGHT_VERTICES 50000
/* Less of a thread's time than this is too noisy to compare. */
#define LEAST_PLAY_CPU_MS 1
#define BUSY_TEXELS (128 * 128)
/* After this long with no work, a light picture is a menu. */
#define LONGEST_PAUSE_MS 1000
#define LEAST_LOADING_MS 250
/* With frames in flight, the work of play's first frame delays this many more. */
#define SPILL_FRAMES 2

struct finder {
    struct frame_row *rows;
    const struct scene *scenes;
    ptrdiff_t count;
    bool has_first_frame;
    const struct lookup *lookup;
    process_id process;
    loader_list loaders; /* of the last run that was found */
    number_list numbers;
};

/* Light frames in a row, seen from the play at one of their ends. */
struct light_run {
    ptrdiff_t near, far;
    int step; /* from `near` towards `far` */
    struct scene play;
};

static bool has_row(const struct finder *finder, ptrdiff_t index)
{
    return index >= 0 && index < finder->count;
}

static double frame_ms(const struct finder *finder, ptrdiff_t index)
{
    return (double)finder->scenes[index].ms;
}

static float median(struct finder *finder, ptrdiff_t first, ptrdiff_t last, size_t offset)
{
    finder->numbers.count = 0;
    for (ptrdiff_t i = MIN(first, last); i <= MAX(first, last); i++)
        vec_push(&finder->numbers,
                 (double)*(const float *)((const char *)&finder->scenes[i] + offset));
    numbers_sort(&finder->numbers);
    return (float)numbers_quantile(&finder->numbers, 0.5);
}

static struct scene usual_scene(struct finder *finder, ptrdiff_t first, ptrdiff_t last)
{
    return (struct scene){
        .draws = median(finder, first, last, offsetof(struct scene, draws)),
        .vertices = median(finder, first, last, offsetof(struct scene, vertices)),
        .texels_uploaded = median(finder, first, last, offsetof(struct scene, texels_uploaded)),
        .gpu_ms = median(finder, first, last, offsetof(struct scene, gpu_ms)),
        .ms = median(finder, first, last, offsetof(struct scene, ms)),
        .cpu_ms = median(finder, first, last, offsetof(struct scene, cpu_ms)),
    };
}

static double usual_frame_ms(struct finder *finder, ptrdiff_t first, ptrdiff_t count)
{
    finder->numbers.count = 0;
    for (ptrdiff_t i = first; i < MIN(first + count, finder->count); i++)
        vec_push(&finder->numbers, frame_ms(finder, i));
    numbers_sort(&finder->numbers);
    return numbers_quantile(&finder->numbers, 0.5);
}

/* It comes more slowly than play's frames, though it is no freeze and takes much less work. */
static bool is_idling(const struct scene *scene, const struct scene *play, float ratio)
{
    return scene->ms > play->ms && scene->ms < LOADING_BUSY_MS && scene->cpu_ms > 0 &&
           play->cpu_ms >= LEAST_PLAY_CPU_MS && ratio * scene->cpu_ms < play->cpu_ms;
}

/* The GPU's time and the presenting thread's stand in where draws were not counted. */
static bool is_light(const struct scene *scene, const struct scene *play, float time_ratio)
{
    if (scene->is_unknown)
        return false;
    if (play->draws <= 0)
        return time_ratio * scene->gpu_ms < play->gpu_ms || is_idling(scene, play, time_ratio);
    return scene->vertices <= MOST_LIGHT_VERTICES &&
           (10 * scene->vertices < play->vertices || 3 * scene->draws < play->draws);
}

/* Counts are exact. One frame's GPU time is not, so that run goes on over a frame or two. */
static ptrdiff_t find_far_end(const struct finder *finder, const struct light_run *run)
{
    ptrdiff_t far = run->near, reach = run->play.draws > 0 ? 1 : 3;

    for (ptrdiff_t i = far; has_row(finder, i) && (i - far) * run->step <= reach; i += run->step) {
        if (is_light(&finder->scenes[i], &run->play, 2))
            far = i;
    }
    return far;
}

static row_list rows_between(const struct finder *finder, ptrdiff_t one, ptrdiff_t other)
{
    return (row_list){.items = &finder->rows[MIN(one, other)],
                      .count = (size_t)(MAX(one, other) - MIN(one, other) + 1)};
}

/* Whether light frames begin at `near`, with play on its other side. */
static bool find_run(struct finder *finder, struct light_run *run, ptrdiff_t near, int step)
{
    ptrdiff_t edge = near - step, last = near - (ptrdiff_t)step * PLAY_FRAMES;

    if (!has_row(finder, last))
        return false;

    /* Play's first frame holds the end of the screen, so its length says nothing. */
    struct scene beside = finder->scenes[edge];
    beside.ms = 0;
    if (!is_light(&finder->scenes[near], &beside, 2))
        return false;
    *run = (struct light_run){near, near, step, usual_scene(finder, edge, last)};
    if (!is_light(&finder->scenes[near], &run->play, 2) ||
        is_light(&finder->scenes[edge], &run->play, 2))
        return false;
    run->far = find_far_end(finder, run);

    struct scene usual = usual_scene(finder, near, run->far);
    if (!is_light(&usual, &run->play, 4))
        return false;
    loaders_find(&finder->loaders, finder->lookup, finder->process,
                 rows_between(finder, near, run->far), rows_between(finder, edge, last));
    return true;
}

/* A frame of play has none: a thread that holds it up is the cause of a hitch. */
static thread_id loader_of(const struct finder *finder, const struct light_run *run,
                           ptrdiff_t index)
{
    bool is_in_run = index >= MIN(run->near, run->far) && index <= MAX(run->near, run->far);

    return is_in_run && frame_is_timed(&finder->rows[index])
               ? loaders_busiest(&finder->loaders, finder->lookup, &finder->rows[index])
               : 0;
}

static bool creates(const struct finder *finder, const struct light_run *run, ptrdiff_t index)
{
    const struct scene *scene = &finder->scenes[index];

    return scene->creates ||
           scene->texels_uploaded >= MAX(BUSY_TEXELS, 4 * run->play.texels_uploaded);
}

static bool is_busy(const struct finder *finder, const struct light_run *run, ptrdiff_t index)
{
    return frame_ms(finder, index) >= LOADING_BUSY_MS || creates(finder, run, index) ||
           loader_of(finder, run, index);
}

/* The last frame of the work that begins at `from`. It is `to` unless a long pause comes first. */
static ptrdiff_t end_of_work(const struct finder *finder, const struct light_run *run,
                             ptrdiff_t from, ptrdiff_t to)
{
    ptrdiff_t last = from, step = to < from ? -1 : 1;
    double pause_ms = 0;

    for (ptrdiff_t i = from; i != to + step; i += step) {
        if (is_busy(finder, run, i)) {
            last = i;
            pause_ms = 0;
        } else if ((pause_ms += frame_ms(finder, i)) > LONGEST_PAUSE_MS) {
            return last;
        }
    }
    return to;
}

static bool is_loading(const struct finder *finder, const struct light_run *run, ptrdiff_t first,
                       ptrdiff_t last)
{
    ptrdiff_t run_first = MIN(run->near, run->far), run_last = MAX(run->near, run->far);
    bool is_at_start = !first && finder->has_first_frame, is_at_end = last == finder->count - 1;
    bool is_whole_run = first == run_first && last >= run_last && (first || is_at_start);
    ptrdiff_t light_count = 0, busy_count = 0, loader_count = 0;
    double ms = 0, busy_ms = 0, loader_ms = 0;
    bool has_created = false;

    for (ptrdiff_t i = first; i <= last; i++) {
        bool is_drawn = i <= run_last && finder->scenes[i].gpu_ms > 0;
        bool has_work = is_busy(finder, run, i);

        light_count += is_drawn;
        busy_count += is_drawn && has_work;
        ms += frame_ms(finder, i);
        busy_ms += has_work ? frame_ms(finder, i) : 0;
        has_created |= creates(finder, run, i);
        if (has_work && loader_of(finder, run, i)) {
            loader_count++;
            loader_ms += frame_ms(finder, i);
        }
    }
    if (ms < LEAST_LOADING_MS || busy_ms < ms / 2)
        return false;
    /* A program that quits makes nothing. */
    if (is_at_end)
        return light_count >= LEAST_LIGHT_FRAMES - 1;
    /* What a loader makes may reach Vulkan only later. */
    if (loader_count >= LEAST_LIGHT_FRAMES && loader_ms >= ms / 2)
        return true;
    /* Beside a menu, only the work shows that it is more than a hitch in that menu. */
    return has_created &&
           (is_at_start || (is_whole_run ? light_count : busy_count) >= LEAST_LIGHT_FRAMES);
}

static bool mark_if_loading(struct finder *finder, const struct light_run *run, ptrdiff_t first,
                            ptrdiff_t last)
{
    if (!is_loading(finder, run, first, last))
        return false;
    for (ptrdiff_t i = first; i <= last; i++) {
        struct frame_row *row = &finder->rows[i];

        row->is_loading = true;
        row->loader = row->loader ? row->loader : loader_of(finder, run, i);
    }
    return true;
}

/* The long frames from `first` on, up to the first that is as short as the play after it. */
static void mark_warm_up(struct finder *finder, ptrdiff_t first, ptrdiff_t most)
{
    double usual_ms = usual_frame_ms(finder, first, PLAY_FRAMES);

    for (ptrdiff_t i = first; i < MIN(first + most, finder->count - PLAY_FRAMES); i++) {
        double extra_ms = frame_ms(finder, i) - usual_ms;
        if (extra_ms < usual_ms || !hitch_is_long_enough(extra_ms, usual_ms))
            return;
        finder->rows[i].is_loading = true;
    }
}

/* The last light picture stays on the screen until play's first frame ends. */
static void mark_before_play(struct finder *finder, const struct light_run *run)
{
    ptrdiff_t last = run->near + 1, first = end_of_work(finder, run, last, run->far);

    if (mark_if_loading(finder, run, first, last))
        mark_warm_up(finder, last + 1, SPILL_FRAMES);
    if (first && !run->far && finder->has_first_frame)
        mark_if_loading(finder, run, 0, end_of_work(finder, run, 0, last));
}

void loading_mark(struct series *series, const struct lookup *lookup)
{
    const struct frame *first = series->all.items->frame;
    struct light_run run;

    if (!first->present)
        return;

    struct scene *scenes = scenes_measure(series, lookup);
    struct finder finder = {series->all.items,
                            scenes,
                            (ptrdiff_t)series->all.count,
                            .has_first_frame = !first->number,
                            .lookup = lookup,
                            .process = series->process};

    for (ptrdiff_t i = 0; i < finder.count; i++) {
        if (find_run(&finder, &run, i, -1))
            mark_before_play(&finder, &run);
        if (find_run(&finder, &run, i, 1))
            mark_if_loading(&finder, &run, i, end_of_work(&finder, &run, i, run.far));
    }
    /* No play has been shown yet, so none is hidden. */
    if (finder.has_first_frame)
        mark_warm_up(&finder, 1, PLAY_FRAMES / 2);
    if (finder.count > 1)
        finder.rows->is_loading = finder.rows[1].is_loading;
    vec_finish(&finder.loaders);
    vec_finish(&finder.numbers);
    free(scenes);
}
