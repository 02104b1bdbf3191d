/* Room in the folders that captures go to by default. */
#include <libgen.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "util/alloc.h"

#define ENOUGH_BYTES 1e9

/* For a folder that is there or can be made. It is negative if it cannot be written. */
static double free_bytes(const char *folder)
{
    char *copy = xstrdup(folder), *existing = copy;
    struct statvfs disk;

    for (const char *at = folder; *at && access(existing, F_OK); at++)
        existing = dirname(existing);

    bool writable = !access(existing, W_OK | X_OK) && !statvfs(existing, &disk);
    free(copy);
    return writable ? (double)disk.f_bavail * (double)disk.f_frsize : -1;
}

/* NULL if no usual place has enough. */
static const char *roomiest_place(const struct doctor *doctor)
{
    const char *places[] = {doctor->home, "/var/tmp", "/tmp"}, *best = NULL;
    double most_bytes = ENOUGH_BYTES;

    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        double bytes = *places[i] ? free_bytes(places[i]) : 0;
        if (bytes > most_bytes) {
            best = places[i];
            most_bytes = bytes;
        }
    }
    return best;
}

/* `mend` is the start of a command that ends in a better folder. */
static void check_folder(struct doctor *doctor, const char *folder, const char *user,
                         const char *mend, const char *better_name)
{
    struct findings *findings = doctor->findings;
    double bytes = free_bytes(folder);

    if (bytes >= ENOUGH_BYTES) {
        findings_add(findings, FINDING_OK, "%.1f GB in %s, for %s", bytes / 1e9, folder, user);
        return;
    }
    if (bytes < 0)
        findings_add(findings, FINDING_PROBLEM, "cannot write in %s, for %s", folder, user);
    else
        findings_add(findings, FINDING_PROBLEM, "only %.0f MB in %s, for %s", bytes / 1e6, folder,
                     user);

    const char *better = roomiest_place(doctor);
    if (better)
        findings_mend(findings, "%s%s%s", mend, findings_quote(findings, better), better_name);
    else
        findings_mend(findings, "du -xh ~ | sort -h | tail   # shows what takes the room");
}

void check_space(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;
    const char *here = findings_take(findings, getcwd(NULL, 0)), *folder = getenv("QPROF_DIR");

    if (!folder || !*folder)
        folder =
            *doctor->home ? findings_text(findings, "%s/qprof-captures", doctor->home) : "/tmp";

    findings_heading(findings, "Free space");
    check_folder(doctor, here ? here : ".", "'qprof record'", "cd ", "");
    check_folder(doctor, folder, "QPROF=1", "export QPROF_DIR=", "/qprof-captures");
}
