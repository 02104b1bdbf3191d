#include "doctor/doctor.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "doctor/checks.h"
#include "record/launch/injection.h"

static void run_trials(struct doctor *doctor)
{
    if (trials_init(&doctor->trials)) {
        check_vulkan(doctor);
        check_sampling(doctor);
    } else {
        findings_heading(doctor->findings, "Test capture");
        findings_add(doctor->findings, FINDING_PROBLEM,
                     "no folder can be made for it in /tmp, at home or here");
        findings_mend(doctor->findings, "TMPDIR=/dev/shm qprof doctor");
    }
    trials_finish(&doctor->trials);
}

static bool conclude(const struct doctor *doctor)
{
    unsigned count = doctor->findings->problem_count;
    bool captured = false;

    for (unsigned size = 0; size < WORD_SIZES; size++)
        captured |= doctor->captured[size];
    if (!captured)
        findings_heading(doctor->findings, "No Vulkan capture can be made here.");
    else if (count)
        findings_heading(doctor->findings, "Captures work, with %u problem%s.", count,
                         count == 1 ? "" : "s");
    else
        findings_heading(doctor->findings, "Captures work.");
    return captured;
}

/* Where it belongs, if it is missing. */
static const char *find_data_folder(struct findings *findings)
{
    const char *folder = findings_take(findings, injection_data_folder());
    const char *self = findings_take(findings, realpath("/proc/self/exe", NULL));

    if (folder || !self)
        return folder ? folder : "/usr/share";
    return findings_text(findings, "%s/share", dirname(dirname(strdupa(self))));
}

bool doctor_run(FILE *out)
{
    struct findings findings = {.out = out};
    const char *home = getenv("HOME");
    struct doctor doctor = {
        .findings = &findings,
        .packages = package_commands(),
        .home = home && *home == '/' ? home : "",
    };
    struct utsname system = {0};

    uname(&system);
    fprintf(out, "qprof " QPROF_VERSION ", on Linux %s, %s\n", system.release, system.machine);
    layer_files_init(&doctor.layer, find_data_folder(&findings));

    check_layer(&doctor);
    run_trials(&doctor);
    check_setup(&doctor);
    check_steam(&doctor);
    check_space(&doctor);
    bool captured = conclude(&doctor);

    layer_files_finish(&doctor.layer);
    findings_finish(&findings);
    return captured;
}
