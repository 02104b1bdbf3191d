/* The sentences of words.h that say what a slow frame's time went to. */
#include <stdio.h>
#include <string.h>

#include "export/report/words.h"
#include "timeline/machine.h"
#include "util/text.h"

/* A cause with less of the extra time goes unmentioned. */
#define LEAST_SHARE 0.15

/* A thread that was given no name has that of its maker. */
static const char *other_thread_words(struct words *words, const struct hitch *hitch,
                                      thread_id thread)
{
    const char *name = words_executor(words, (struct executor){.thread = thread});

    if (strcmp(name, words_executor(words, hitch->executor)) != 0)
        return name;
    return words_printf(words, "another %s (tid %d)", name,
                        (int)words->report->timeline->threads.items[thread].tid);
}

/* Whose the culprit's code is, unless that is plain, and what is around code with no name. */
static const char *code_words(struct words *words, const struct hitch *hitch)
{
    const struct unnamed_code *code = &hitch->unnamed;
    stack_id culprit = report_culprit_stack(words->report, hitch);
    enum owner owner = code->module ? code->owner : hitch->owner;
    bool is_foreign = owner == OWNER_TRANSLATION || owner == OWNER_WINE || owner == OWNER_DRIVER ||
                      owner == OWNER_OVERLAY || owner == OWNER_QPROF;
    const char *text = words_printf(words, "%s's code", words_owner(owner));

    if (!code->module &&
        !(is_foreign && culprit && (hitch->cause == CAUSE_CPU || hitch->cause == CAUSE_BLOCKED)))
        return "";
    if (code->module && profile_frame(&words->report->stacks, culprit)->kind != FRAME_UNNAMED)
        return words_printf(words, " (inside %s, %s)", words_name(words, code->module), text);
    if (code->under)
        text = words_printf(words, "%s, under %s", text, words_name(words, code->under));
    if (code->calls)
        text = words_printf(words, "%s, calling %s", text, words_name(words, code->calls));
    return words_printf(words, " (%s)", text);
}

static const char *rival_words(struct words *words, const char *program)
{
    if (!program || !strcmp(program, MACHINE_OTHERS))
        return MACHINE_OTHERS;
    if (!strcmp(program, MACHINE_RECORDER))
        return MACHINE_RECORDER;
    if (!strcmp(program, "qprof"))
        return "another qprof";
    return words_printf(words, "\"%s\"", words_name(words, program));
}

static const char *condition_words(struct words *words, const struct hitch *hitch,
                                   const char *culprit, const char *on)
{
    /* `doing` stands in where the culprit is no function or label, or always with `is_wait`. */
    static const struct {
        const char *doing, *reason;
        bool is_wait;
    } phrases[] = {
        [CONDITION_CPU_RIVAL] = {"waiting for a CPU", " had the CPUs", true},
        [CONDITION_CPU_QUOTA] = {"waiting for a CPU", "its cgroup was out of CPU quota", true},
        [CONDITION_CPU_STOLEN] = {"waiting for a CPU", "the virtual machine's host had the CPUs",
                                  true},
        [CONDITION_CPU_CLOCK] = {"running", "the CPU's clock was down", false},
        [CONDITION_SLOW_CORE] = {"running", "it was on a slower kind of core", false},
        [CONDITION_RECLAIM] = {"waiting for memory", "the kernel reclaimed some", true},
        [CONDITION_SWAP] = {"waiting for memory", "it was read back from swap", true},
        [CONDITION_SPLIT_LOCK] = {"asleep", "the kernel held it back for a split lock", false},
        [CONDITION_GPU_RIVAL] = {"in GPU work", " had the GPU", false},
        [CONDITION_GPU_CLOCK] = {"in GPU work", "the GPU's clock was down", false},
        [CONDITION_GPU_EVICTION] = {"in GPU work", "its video memory was being evicted", false},
    };
    enum condition condition = hitch->condition;
    bool has_rival = condition == CONDITION_CPU_RIVAL || condition == CONDITION_GPU_RIVAL;
    bool is_named = !phrases[condition].is_wait && report_culprit_stack(words->report, hitch);

    return words_printf(words, "%s%s%s while %s%s", is_named ? "in " : "",
                        is_named ? culprit : phrases[condition].doing, on,
                        has_rival ? rival_words(words, hitch->rival_program) : "",
                        phrases[condition].reason);
}

static const char *blame_words(struct words *words, const struct hitch *hitch, const char *on)
{
    const char *culprit =
        words_printf(words, "%s%s", words_name(words, hitch->culprit), code_words(words, hitch));
    bool is_named = strcmp(hitch->culprit, "unknown") != 0;

    if (hitch->condition)
        return condition_words(words, hitch, culprit, on);
    if (hitch->cause == CAUSE_CPU && hitch->owner == OWNER_KERNEL)
        return words_printf(words, "in the kernel%s%s%s", on, is_named ? ", last seen in " : "",
                            is_named ? culprit : "");
    switch (hitch->cause) {
    case CAUSE_COMPILE:
        return hitch->compiles > 1 ? words_printf(words, "compiling %s and %u more%s", culprit,
                                                  hitch->compiles - 1, on)
                                   : words_printf(words, "compiling %s%s", culprit, on);
    case CAUSE_PREEMPTED:
        return words_printf(words, "waiting for a CPU%s", on);
    case CAUSE_IO:
        return words_printf(words, "waiting for %s%s", is_named ? culprit : "a file", on);
    case CAUSE_SYNC:
        return words_printf(words, "in %s%s, for a signal from outside the capture", culprit, on);
    case CAUSE_BLOCKED:
        if (!strcmp(hitch->culprit, STOPPED_NAME))
            return "with the process stopped, by a signal such as SIGSTOP or by a debugger";
        return words_printf(words, "asleep%s%s%s", is_named ? " in " : "", is_named ? culprit : "",
                            on);
    default:
        return is_named ? words_printf(words, "in %s%s", culprit, on)
                        : words_printf(words, "unexplained%s", on);
    }
}

static const char *add_shares(struct words *words, const char *text, const struct hitch *hitch)
{
    const char *shares = "";

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != hitch->cause && hitch->shares[cause] >= LEAST_SHARE)
            shares = words_printf(words, "%s, %s %.0f%%", shares, cause_name(cause),
                                  100 * hitch->shares[cause]);
    }
    return *shares ? words_printf(words, "%s; %s %.0f%%%s", text, cause_name(hitch->cause),
                                  100 * hitch->shares[hitch->cause], shares)
                   : text;
}

static const char *doubt_words(const struct hitch *hitch)
{
    if (hitch->confidence >= SURE_CONFIDENCE || hitch->confidence <= 0)
        return "";
    return hitch->confidence >= LIKELY_CONFIDENCE ? "probably " : "perhaps ";
}

static const char *add_work_changes(struct words *words, const char *text,
                                    const struct hitch *hitch)
{
    for (unsigned i = 0; i < hitch->work_change_count; i++) {
        const struct work_change *change = &hitch->work_changes[i];
        char what[32];

        snprintf(what, sizeof(what), "%s", change->what);
        for (char *at = what; (at = strchr(at, '_'));)
            *at = ' ';
        text = words_printf(words, "%s%s %s %s (usually %s)", text, i ? "," : "; the frame had",
                            text_count((uint64_t)change->amount).text, what,
                            text_count((uint64_t)(change->usual + 0.5)).text);
    }
    return hitch->first_use ? words_printf(words, "%s; first use of %s", text,
                                           words_name(words, hitch->first_use))
                            : text;
}

static const char *add_task(struct words *words, const char *text, const struct hitch *hitch)
{
    if (hitch->task)
        text = words_printf(words, "%s, in task \"%s\"", text, words_name(words, hitch->task));
    if (hitch->jit)
        text = words_printf(words, "%s; the runtime's compiler was %smaking %s", text,
                            hitch->jit_inferred ? "probably " : "",
                            *hitch->jit ? words_name(words, hitch->jit) : "code");
    return text;
}

static const char *add_context(struct words *words, const char *text, const struct hitch *hitch)
{
    text = add_work_changes(words, text, hitch);
    if (hitch->heap)
        text = words_printf(words, "%s; heap %u was %s its memory budget (%.0f%%)", text,
                            hitch->heap->heap,
                            hitch->heap->usage > hitch->heap->budget ? "over" : "near",
                            100.0 * (double)hitch->heap->usage / (double)hitch->heap->budget);
    return hitch->note ? words_printf(words, "%s; %s", text, hitch->note) : text;
}

static struct words_ms culprit_time(const struct hitch *hitch)
{
    return words_ms(hitch->culprit_ms > 0 ? hitch->culprit_ms : hitch_extra_ms(hitch));
}

static const char *place_words(struct words *words, const struct hitch *hitch)
{
    const char *on = words_on(words, hitch->executor);

    return hitch->pool_size ? words_printf(words, "%s (one of %u like it)", on, hitch->pool_size)
                            : on;
}

const char *words_hitch_briefly(struct words *words, const struct hitch *hitch)
{
    const char *on = hitch->executor.queue && hitch->cause != CAUSE_PREEMPTED ? " on the GPU" : "";
    struct hitch plain = *hitch;

    if (hitch->executor.thread)
        on = words_printf(words, " on thread %s", words_executor(words, hitch->executor));
    if (hitch->cause == CAUSE_GPU && !strcmp(hitch->culprit, UNNAMED_BATCH))
        plain.culprit = "unlabelled work";

    const char *text =
        words_printf(words, "%s %s", culprit_time(hitch).text, blame_words(words, &plain, on));
    return add_context(words, add_task(words, text, hitch), hitch);
}

const char *words_hitch(struct words *words, const struct hitch *hitch)
{
    static const char *const measures[] = {
        [MEASURE_FRAME] = "",
        [MEASURE_DISPLAY] = "late on the display: ",
        [MEASURE_LATENCY] = "late from submit to display: ",
    };
    const char *text = words_printf(words, "%s%s%s %s", measures[hitch->measure],
                                    doubt_words(hitch), culprit_time(hitch).text,
                                    blame_words(words, hitch, place_words(words, hitch)));

    text = add_task(words, text, hitch);
    if (hitch->rival && !hitch->condition)
        text = words_printf(words, "%s while %s ran", text,
                            other_thread_words(words, hitch, hitch->rival));
    if (hitch->waiter)
        text = words_printf(words, "%s; %s waited for it", text,
                            other_thread_words(words, hitch, hitch->waiter));
    return add_context(words, add_shares(words, text, hitch), hitch);
}
