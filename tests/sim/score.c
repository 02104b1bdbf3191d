#include "score.h"

#include <inttypes.h>

#include "truth.h"
#include "util/alloc.h"

struct scorer {
    struct score *score;
    struct game *game;
    struct reading reading;
    const struct process_report *process;
    FILE *misses;
};

struct answer {
    const struct hitch *blame; /* NULL if there is none */
    unsigned frame;
    double confidence;
};

typedef VEC(struct answer) answer_list;

void reading_init(struct reading *reading, const struct timeline *timeline)
{
    wait_graph_init(&reading->graph, timeline);
    analysis_init(&reading->analysis, &reading->graph, WHOLE_SCOPE, &reading->report);
    analysis_run(&reading->analysis);
}

void reading_finish(struct reading *reading)
{
    analysis_finish(&reading->analysis);
    report_finish(&reading->report);
    wait_graph_finish(&reading->graph);
}

static struct answer answer_of(const struct hitch *blame, const struct frame_row *row)
{
    return (struct answer){blame, (unsigned)row->frame->number, blame->confidence};
}

static answer_list reported_slowdowns(const struct process_report *process)
{
    answer_list answers = {0};

    vec_foreach (slowdown, &process->slowdowns)
        vec_push(&answers, answer_of(&slowdown->blame, slowdown->first_row));
    return answers;
}

static bool is_function(struct game *game, const char *function, const char *culprit)
{
    if (!function)
        return false;

    string_id name = stacks_name(&game->stacks, function);
    return !strcmp(strtab_get(&game->timeline.strings, name), culprit);
}

static bool is_right(struct game *game, const struct fault *fault, const struct hitch *blame)
{
    if (!blame || blame->cause != fault->cause)
        return false;
    return (!fault->function && !fault->object) ||
           (fault->object && strstr(blame->culprit, fault->object)) ||
           is_function(game, fault->function, blame->culprit) ||
           is_function(game, fault->callee, blame->culprit);
}

static void begin_miss(const struct scorer *scorer)
{
    fprintf(scorer->misses, "seed %" PRIu64 " %s: ", scorer->game->seed,
            kind_name(scorer->game->kind));
    engine_print(&scorer->game->engine, scorer->misses);
    fputc('\n', scorer->misses);
}

static void print_answer(const struct scorer *scorer, struct answer answer)
{
    const struct hitch *blame = answer.blame;

    if (!blame) {
        fputs("  answer: none\n", scorer->misses);
        return;
    }
    fprintf(scorer->misses, "  answer: frame %u, %s %s on %s, confidence %.2f\n", answer.frame,
            cause_name(blame->cause), blame->culprit,
            report_executor_name(&scorer->reading.report, blame->executor), answer.confidence);
}

static void print_miss(const struct scorer *scorer, const struct fault *fault, struct effect effect,
                       struct answer answer)
{
    struct game *game = scorer->game;
    const char *functions[] = {fault->function, fault->callee};

    begin_miss(scorer);
    fprintf(scorer->misses, "  truth:  frame %u, %s", effect.frame, cause_name(fault->cause));
    for (size_t i = 0; i < ARRAY_SIZE(functions) && functions[i]; i++) {
        string_id name = stacks_name(&game->stacks, functions[i]);
        fprintf(scorer->misses, " %s", strtab_get(&game->timeline.strings, name));
    }
    if (fault->object)
        fprintf(scorer->misses, " %s", fault->object);
    fprintf(scorer->misses, " (%s of %.1f ms %s in frames %u-%u%s); %.1f ms, usually %.1f\n",
            kind_name(fault->kind), fault->ms, site_name(fault->site), fault->first_frame,
            fault->last_frame, fault->has_decoy ? ", with a decoy" : "", effect.ms,
            effect.usual_ms);
    print_answer(scorer, answer);
}

static void marks_add(struct marks *marks, struct marks one)
{
    marks->count += one.count;
    marks->found += one.found;
    marks->right += one.right;
    marks->blamed_right += one.blamed_right;
    marks->sure += one.sure;
    marks->sure_and_right += one.sure_and_right;
}

/* Confidence is about the cause and the culprit, so a first frame that is off does not bear on it.
 */
static struct marks judge(struct scorer *scorer, const struct fault *fault, struct effect effect,
                          struct answer answer, bool is_found)
{
    bool right = is_right(scorer->game, fault, answer.blame);
    bool sure = answer.confidence >= SURE_CONFIDENCE;
    struct marks one = {1, is_found, is_found && right, right, sure, sure && right};

    if (answer.blame) {
        int index = (int)(answer.confidence * CONFIDENCE_BANDS);
        struct band *band = &scorer->score->bands[MIN(index, CONFIDENCE_BANDS - 1)];

        band->count++;
        band->right += right;
        band->confidence += answer.confidence;
    }
    if (!one.right && scorer->misses)
        print_miss(scorer, fault, effect, answer);
    marks_add(&scorer->score->kinds[scorer->game->kind], one);
    return one;
}

static void score_hitch(struct scorer *scorer, const struct fault *fault)
{
    struct effect effect = truth_of_hitch(scorer->game, fault);
    struct answer answer = {0};

    if (!effect.is_slow)
        return;
    vec_foreach (hitch, &scorer->process->hitches) {
        uint64_t frame = hitch->row->frame->number;
        if (frame + FAULT_FRAMES_BEFORE >= fault->first_frame &&
            frame <= fault->first_frame + FAULT_FRAMES_AFTER &&
            (!answer.blame || hitch->ms > answer.blame->ms))
            answer = answer_of(hitch, hitch->row);
        if (frame == effect.frame) {
            answer = answer_of(hitch, hitch->row);
            break;
        }
    }

    struct marks one = judge(scorer, fault, effect, answer, answer.blame);
    marks_add(&scorer->score->hitches, one);
    if (fault->has_decoy)
        marks_add(&scorer->score->with_decoy, one);
    if (scorer->game->engine.is_stripped)
        marks_add(&scorer->score->stripped, one);
}

static int distance(struct answer answer, struct effect effect)
{
    return abs((int)answer.frame - (int)effect.frame);
}

static void score_slowdown(struct scorer *scorer, const struct fault *fault)
{
    struct effect effect = truth_of_slowdown(scorer->game, fault);
    struct answer nearest = {0};

    if (!effect.is_slow)
        return;

    answer_list answers = reported_slowdowns(scorer->process);
    vec_foreach (answer, &answers) {
        if (!nearest.blame || distance(*answer, effect) < distance(nearest, effect))
            nearest = *answer;
    }
    marks_add(&scorer->score->slowdowns,
              judge(scorer, fault, effect, nearest,
                    nearest.blame && distance(nearest, effect) <= FIRST_FRAME_TOLERANCE));
    vec_finish(&answers);
}

static void score_steady_run(struct scorer *scorer)
{
    answer_list answers = reported_slowdowns(scorer->process);

    scorer->score->steady_runs++;
    vec_foreach (answer, &answers) {
        scorer->score->steady_slowdowns++;
        scorer->score->steady_sure_slowdowns += answer->confidence >= SURE_CONFIDENCE;
        if (scorer->misses) {
            begin_miss(scorer);
            fputs("  truth:  no slowdown\n", scorer->misses);
            print_answer(scorer, *answer);
        }
    }
    vec_finish(&answers);
}

static void score_verdict(struct scorer *scorer)
{
    enum pacing pacing = scorer->game->engine.pacing;
    enum bound bound = scorer->process->verdict.bound;
    unsigned bounds = truth_of_bound(scorer->game);
    struct marks one = {.count = bounds != 0, .right = bounds >> bound & 1};

    marks_add(&scorer->score->verdicts[pacing], one);
    if (pacing)
        marks_add(&scorer->score->paced_verdicts, one);
    if (one.right == one.count || !scorer->misses)
        return;
    begin_miss(scorer);
    fputs("  truth:  bound by", scorer->misses);
    for (enum bound right = 0; right < BOUND_COUNT; right++) {
        if (bounds >> right & 1)
            fprintf(scorer->misses, " %s", bound_name(right));
    }
    fprintf(scorer->misses, "\n  answer: bound by %s\n", bound_name(bound));
}

static void score_wakers(struct scorer *scorer)
{
    critical_sleep_list sleeps = {0};

    truth_add_critical_sleeps(scorer->game, &sleeps);
    vec_foreach (sleep, &sleeps) {
        const struct thread_state *state = schedule_state_at(
            &scorer->game->timeline.schedule, sleep->thread, sleep->wait->woken_ns - 1);

        scorer->score->critical_sleep_ns += sleep->ns;
        if (state && state->kind == THREAD_ASLEEP &&
            wait_graph_sleep_end(&scorer->reading.graph, state).thread == sleep->wait->waker)
            scorer->score->right_waker_ns += sleep->ns;
    }
    vec_finish(&sleeps);
}

void score_add_game(struct score *score, struct game *game, FILE *misses)
{
    struct scorer scorer = {score, game, .misses = misses};

    reading_init(&scorer.reading, &game->timeline);
    scorer.process = scorer.reading.report.processes.items;
    score->games++;
    vec_foreach (fault, &game->faults)
        (game->kind < KIND_STEADY ? score_hitch : score_slowdown)(&scorer, fault);
    if (game->kind == KIND_STEADY)
        score_steady_run(&scorer);
    if (game->kind <= KIND_STEADY)
        score_verdict(&scorer);
    score_wakers(&scorer);
    reading_finish(&scorer.reading);
}
