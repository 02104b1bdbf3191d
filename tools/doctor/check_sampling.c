/* What the sampler may see here, judged by a real recording. */
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "doctor/probe/protocol.h"
#include "formats/perf_format.h"
#include "import/import.h"
#include "record/launch/injection.h"
#include "record/proc/proc.h"

static long read_sysctl(const char *name)
{
    char text[16];

    proc_read(text, sizeof(text), "/proc/sys/kernel/%s", name);
    return strtol(text, NULL, 10);
}

static void explain_no_samples(struct doctor *doctor, const struct trial *trial)
{
    struct findings *findings = doctor->findings;
    const char *flatpak = getenv("FLATPAK_ID");
    long level = read_sysctl("perf_event_paranoid");

    if (level > 2) {
        findings_add(findings, FINDING_PROBLEM,
                     "forbidden, since kernel.perf_event_paranoid is %ld; reports will name no "
                     "functions",
                     level);
        findings_mend(findings, "sudo sysctl kernel.perf_event_paranoid=2");
    } else if (flatpak) {
        findings_add(findings, FINDING_PROBLEM, "forbidden by Flatpak; mend that from outside");
        findings_mend(findings, "flatpak override --user --allow=devel %s",
                      findings_quote(findings, flatpak));
    } else if (strstr(trial->output, "ulimit -l")) {
        findings_add(findings, FINDING_PROBLEM, "no locked memory is left for the sampler's rings");
        findings_mend(findings, "sudo sysctl kernel.perf_event_mlock_kb=4100");
    } else {
        findings_add(findings, FINDING_PROBLEM,
                     "no samples, though kernel.perf_event_paranoid allows them: a container or "
                     "the kernel withholds perf_event_open");
        findings_mend(findings, "docker run --cap-add PERFMON ...   # or run qprof outside it");
    }
}

static void judge_samples(struct doctor *doctor, const struct timeline *timeline)
{
    struct findings *findings = doctor->findings;
    long scope = read_sysctl("yama/ptrace_scope");
    bool has_sleep_stack = false;

    vec_foreach (state, &timeline->schedule.states)
        has_sleep_stack |= state->stack != 0;

    findings_add(findings, FINDING_OK, "%zu samples with stacks%s", timeline->profile.samples.count,
                 has_sleep_stack ? ", and the stacks of sleeps" : "");
    if (!has_sleep_stack && scope > 1) {
        findings_add(findings, FINDING_PROBLEM,
                     "sleeps have no stacks, since kernel.yama.ptrace_scope is %ld", scope);
        findings_mend(findings, "sudo sysctl kernel.yama.ptrace_scope=1");
    }
    if (timeline->profile.user_only) {
        findings_add(findings, FINDING_NOTE, "time in the kernel has no samples");
        findings_mend(findings, "sudo sysctl kernel.perf_event_paranoid=1");
    }
    if (!timeline->schedule.has_wakers)
        findings_add(findings, FINDING_NOTE,
                     "who woke a thread is inferred; recording that takes root and tracefs");
}

void check_sampling(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;
    const char *probe =
        findings_take(findings, injection_library(INJECTION_NATIVE_BITS, PROBE_FILE));
    struct timeline timeline;
    struct trial trial;

    if (!probe)
        return;
    findings_heading(findings, "CPU sampling");
    trial_init(&trial, &doctor->trials, TRIAL_RECORDED, probe, "spin", NULL);
    timeline_init(&timeline);

    struct import_options inputs = {.paths = (const char *[]){trial.capture}, .path_count = 1};
    if (!access(findings_text(findings, "%s/" PERF_FILE_NAME, trial.capture), F_OK) &&
        import_inputs(&timeline, &inputs) && timeline.profile.samples.count)
        judge_samples(doctor, &timeline);
    else
        explain_no_samples(doctor, &trial);

    timeline_finish(&timeline);
    trial_finish(&trial);
}
