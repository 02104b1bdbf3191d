/* The loader and the drivers of each word size, and a capture on each GPU. */
#include <glob.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "doctor/probe/protocol.h"
#include "record/launch/injection.h"

/* Returns the rest of the next line that has this start, and moves `text` past it. */
static const char *next_line(struct doctor *doctor, const char **text, const char *start)
{
    return findings_take(doctor->findings, trial_next_line(text, start));
}

static bool mend_device_access(struct doctor *doctor)
{
    glob_t nodes = {0};
    const struct group *group = NULL;
    struct stat status;

    glob("/dev/dri/renderD*", 0, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc && !group; i++) {
        if (access(nodes.gl_pathv[i], R_OK | W_OK) && !stat(nodes.gl_pathv[i], &status))
            group = getgrgid(status.st_gid);
    }
    globfree(&nodes);
    if (group)
        findings_mend(doctor->findings, "sudo usermod -aG %s \"$USER\"   # and log in again",
                      findings_quote(doctor->findings, group->gr_name));
    return group;
}

static void mend_driver(struct doctor *doctor)
{
    static const char *const overrides[] = {"VK_DRIVER_FILES", "VK_ICD_FILENAMES",
                                            "VK_LOADER_DRIVERS_SELECT",
                                            "VK_LOADER_DRIVERS_DISABLE"};

    for (size_t i = 0; i < sizeof(overrides) / sizeof(overrides[0]); i++) {
        if (getenv(overrides[i])) {
            findings_mend(doctor->findings, "unset %s", overrides[i]);
            return;
        }
    }
    if (!mend_device_access(doctor))
        findings_mend(doctor->findings, "%s", doctor->packages->driver);
}

static void mend_failure(struct doctor *doctor, const char *probe, const char *action)
{
    if (getenv("VK_INSTANCE_LAYERS"))
        findings_mend(doctor->findings, "unset VK_INSTANCE_LAYERS");
    else
        findings_mend(doctor->findings, "VK_LOADER_DEBUG=all %s %s   # shows what was loaded",
                      findings_quote(doctor->findings, probe), action);
}

static void explain_no_gpu(struct doctor *doctor, unsigned size, const char *probe,
                           const struct trial *list)
{
    struct findings *findings = doctor->findings;
    bool no_loader = list->status == PROBE_NO_LOADER || (size && list->status == TRIAL_CANNOT_RUN);

    if (!no_loader && list->status != PROBE_NO_DRIVER) {
        findings_add(findings, FINDING_PROBLEM, "Vulkan fails even without qprof: %s",
                     findings_take(findings, trial_failure(list)));
        mend_failure(doctor, probe, "list");
    } else if (size) {
        findings_add(findings, find_steam(doctor) ? FINDING_PROBLEM : FINDING_NOTE,
                     "no %s, which only 32-bit games need", no_loader ? "loader" : "driver");
        findings_mend(findings, "%s", doctor->packages->vulkan_32);
    } else if (no_loader) {
        findings_add(findings, FINDING_PROBLEM, "no loader: libvulkan.so.1 cannot be loaded");
        findings_mend(findings, "%s", doctor->packages->loader);
    } else {
        findings_add(findings, FINDING_PROBLEM, "no driver finds a GPU");
        mend_driver(doctor);
    }
}

/* The driver alone may fail in the same way. */
static void explain_failure(struct doctor *doctor, const char *probe, const char *number,
                            const struct trial *recorded)
{
    struct findings *findings = doctor->findings;
    const char *failure = findings_take(findings, trial_failure(recorded));
    struct trial alone;

    trial_init(&alone, &doctor->trials, TRIAL_BARE, probe, "submit", number);
    if (alone.status) {
        findings_add(findings, FINDING_PROBLEM, "the test fails even without qprof: %s",
                     findings_take(findings, trial_failure(&alone)));
        findings_mend(findings, "%s", doctor->packages->upgrade);
    } else {
        findings_add(findings, FINDING_PROBLEM,
                     "the test fails only under qprof, which is a bug to report: %s", failure);
        findings_mend(findings,
                      "VK_LOADER_DEBUG=all qprof record -- %s submit %s   # for the report",
                      findings_quote(findings, probe), number);
    }
    trial_finish(&alone);
}

static bool capture_gpu(struct doctor *doctor, unsigned size, const char *probe, unsigned index)
{
    struct findings *findings = doctor->findings;
    const char *number = findings_text(findings, "%u", index);
    struct trial trial;

    trial_init(&trial, &doctor->trials, TRIAL_RECORDED, probe, "submit", number);
    bool captured = !trial.status && check_gpu_clock(doctor, &trial, size);
    if (trial.status) {
        explain_failure(doctor, probe, number, &trial);
    } else if (!captured) {
        findings_add(findings, FINDING_PROBLEM,
                     "nothing was captured; if no finding above says why, the loader's log will");
        findings_mend(findings, "VK_LOADER_DEBUG=layer qprof record -- %s submit %s",
                      findings_quote(findings, probe), number);
    }
    trial_finish(&trial);
    return captured;
}

static void check_gpus(struct doctor *doctor, unsigned size, const char *probe, const char *list)
{
    struct findings *findings = doctor->findings;
    const char *gpu;

    if (!size && !strstr(list, PROBE_GPU_LINE PROBE_HARDWARE)) {
        findings_add(findings, FINDING_NOTE, "no real GPU was found, so the CPU does its work");
        mend_device_access(doctor);
    }
    /* One GPU is enough to show that the 32-bit layer works. */
    for (unsigned index = 0; (gpu = next_line(doctor, &list, PROBE_GPU_LINE)); index++) {
        if (size && doctor->captured[size])
            break;
        if (!size)
            findings_heading(findings, "GPU %u: %s", index,
                             gpu + strcspn(gpu, " ") + !!strchr(gpu, ' '));
        doctor->captured[size] |= capture_gpu(doctor, size, probe, index);
    }
}

static void check_word_size(struct doctor *doctor, unsigned size)
{
    struct findings *findings = doctor->findings;
    const char *probe =
        findings_take(findings, injection_library(word_size_bits(size), PROBE_FILE));
    struct trial list;

    findings_heading(findings, "Vulkan, %u-bit", word_size_bits(size));
    if (!probe) {
        findings_add(findings, FINDING_PROBLEM, "not checked: " PROBE_FILE " is missing");
        mend_installation(doctor);
        return;
    }

    trial_init(&list, &doctor->trials, TRIAL_BARE, probe, "list", NULL);
    const char *rest = list.output, *version = next_line(doctor, &rest, PROBE_LOADER_LINE);
    if (version)
        findings_add(findings, FINDING_OK, "loader %s", version);
    if (list.status)
        explain_no_gpu(doctor, size, probe, &list);
    else
        check_gpus(doctor, size, probe, rest);
    trial_finish(&list);
}

void check_vulkan(struct doctor *doctor)
{
    for (unsigned size = 0; size < WORD_SIZES; size++) {
        if (!size || doctor->layer.manifests[size][MANIFEST_IMPLICIT].exists)
            check_word_size(doctor, size);
    }
}
