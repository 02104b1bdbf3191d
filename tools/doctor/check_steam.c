/* Whether games that Steam starts, natively or as a Flatpak, can reach the layer. */
#include <stdlib.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "util/alloc.h"

/* Steam's Flatpak has this for its home, and sees none of the host's layers. */
#define FLATPAK_HOME ".var/app/com.valvesoftware.Steam"

static const char *in_home(struct doctor *doctor, const char *name)
{
    const char *path = findings_text(doctor->findings, "%s/%s", doctor->home, name);

    return *doctor->home && !access(path, F_OK) ? path : NULL;
}

const char *find_steam(struct doctor *doctor)
{
    const char *root = in_home(doctor, ".steam/root");

    return root ? root : in_home(doctor, ".local/share/Steam");
}

static void check_native(struct doctor *doctor, const char *root)
{
    struct findings *findings = doctor->findings;
    const char *self = findings_take(findings, realpath("/proc/self/exe", NULL));

    findings_add(findings, FINDING_OK, "Steam is in %s", root);
    findings_add(findings, FINDING_OK, "launch options: %s record -- %%command%%",
                 findings_quote(findings, self ? self : "qprof"));
    if (doctor->layer_is_on_loader_path)
        findings_add(findings, FINDING_OK, "or, with no CPU samples: QPROF=1 %%command%%");
}

static void check_flatpak(struct doctor *doctor, const char *home)
{
    struct findings *findings = doctor->findings;
    const char *prefix = findings_text(findings, "%s/.local", home);
    struct layer_files inside;

    layer_files_init(&inside, findings_text(findings, "%s/share", prefix));
    if (layer_files_are_copied(&doctor->layer, &inside)) {
        findings_add(findings, FINDING_OK,
                     "Steam's Flatpak has the layer; launch options: QPROF=1 %%command%%");
        findings_add(findings, FINDING_OK, "its captures go to %s/qprof-captures", home);
    } else {
        findings_add(findings, FINDING_PROBLEM, "Steam's Flatpak %s",
                     layer_files_exist(&inside) ? "has the layer of another qprof"
                                                : "cannot see the layer, and needs its own copy");
        findings_mend(findings, "%s", layer_files_copy_command(&doctor->layer, findings, prefix));
    }
    layer_files_finish(&inside);
}

void check_steam(struct doctor *doctor)
{
    const char *native = find_steam(doctor), *flatpak = in_home(doctor, FLATPAK_HOME);

    findings_heading(doctor->findings, "Steam and Flatpak");
    if (native)
        check_native(doctor, native);
    if (flatpak)
        check_flatpak(doctor, flatpak);
    if (!native && !flatpak)
        findings_add(doctor->findings, FINDING_OK, "no Steam, so there is nothing to set up");
    if (!flatpak && in_home(doctor, ".var/app"))
        findings_add(
            doctor->findings, FINDING_NOTE,
            "Flatpak apps do not see the host's layers; install.md says how to record one");
}
