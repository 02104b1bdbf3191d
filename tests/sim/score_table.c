/* A score as text. */
#include "score.h"

static void print_marks(FILE *out, const char *name, const struct marks *marks)
{
    if (!marks->count)
        return;
    fprintf(out, "%-18s %6u %7.1f%% %7.1f%% %13.1f%% %8.1f%% (%u)\n", name, marks->count,
            percent(marks->found, marks->count), percent(marks->right, marks->count),
            percent(marks->sure_and_right, marks->blamed_right),
            percent(marks->sure - marks->sure_and_right, marks->sure),
            marks->sure - marks->sure_and_right);
}

static void print_faults(const struct score *score, FILE *out)
{
    fprintf(out, "%-18s %6s %8s %8s %14s %14s\n", "fault", "count", "found", "right",
            "sure of right", "wrong of sure");
    for (enum kind kind = 0; kind < KIND_STEADY; kind++)
        print_marks(out, kind_name(kind), &score->kinds[kind]);
    print_marks(out, "(with a decoy)", &score->with_decoy);
    print_marks(out, "(stripped)", &score->stripped);
    print_marks(out, "ALL HITCHES", &score->hitches);
    for (enum kind kind = KIND_STEADY + 1; kind < KIND_COUNT; kind++)
        print_marks(out, kind_name(kind), &score->kinds[kind]);
    print_marks(out, "ALL SLOWDOWNS", &score->slowdowns);
    fprintf(out, "%u steady runs have %u slowdowns, %u of them sure\n", score->steady_runs,
            score->steady_slowdowns, score->steady_sure_slowdowns);
}

static void print_calibration(const struct score *score, FILE *out)
{
    fprintf(out, "\n%-18s %6s %8s %8s\n", "confidence", "count", "said", "right");
    for (int i = 0; i < CONFIDENCE_BANDS; i++) {
        const struct band *band = &score->bands[i];
        if (band->count)
            fprintf(out, "%.1f to %-11.1f %6u %7.1f%% %7.1f%%\n", (double)i / CONFIDENCE_BANDS,
                    (i + 1.0) / CONFIDENCE_BANDS, band->count,
                    percent(band->confidence, band->count), percent(band->right, band->count));
    }
}

static void print_verdict(FILE *out, const char *name, const struct marks *marks)
{
    if (marks->count)
        fprintf(out, "%-18s %6u %7.1f%%\n", name, marks->count,
                percent(marks->right, marks->count));
}

void score_print(const struct score *score, FILE *out)
{
    print_faults(score, out);
    print_calibration(score, out);
    fprintf(out, "\n%-18s %6s %8s\n", "verdict", "count", "right");
    for (enum pacing pacing = PACING_NONE + 1; pacing < PACING_COUNT; pacing++)
        print_verdict(out, pacing_name(pacing), &score->verdicts[pacing]);
    print_verdict(out, "ALL PACED", &score->paced_verdicts);
    print_verdict(out, "ALL UNPACED", &score->verdicts[PACING_NONE]);
    fprintf(out, "\n%u games; the waker is right for %.1f%% of the sleep on critical paths\n",
            score->games, percent((double)score->right_waker_ns, (double)score->critical_sleep_ns));
}
