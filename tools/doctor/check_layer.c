/* The manifests: qprof's own, and any others that the loader would find. */
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "util/alloc.h"

static bool exists(struct doctor *doctor, const char *folder, const char *name)
{
    return !access(findings_text(doctor->findings, "%s/%s", folder, name), F_OK);
}

static const char *sudo_for(const char *folder)
{
    return access(folder, W_OK) ? "sudo " : "";
}

void mend_installation(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;
    const char *data = doctor->layer.data_folder;
    const char *root =
        findings_text(findings, "%.*s", (int)MAX(basename(data) - data - 1, 1), data);
    const char *quoted = findings_quote(findings, root);

    if (exists(doctor, root, "CMakeCache.txt"))
        findings_mend(findings, "cmake %s && cmake --build %s", quoted, quoted);
    else if (!strcmp(root, "/usr") && !exists(doctor, data, "qprof/uninstall"))
        findings_mend(findings, "sudo apt install --reinstall ./qprof_" QPROF_VERSION "_*.deb");
    else if (exists(doctor, data, "doc/qprof/licences"))
        findings_mend(findings,
                      "%star -xf qprof-" QPROF_VERSION "-*.tar.gz --strip-components=1 -C %s",
                      sudo_for(root), quoted);
    else
        findings_mend(findings, "%scmake --install build --prefix %s", sudo_for(root), quoted);
}

static void check_own(struct doctor *doctor, unsigned size)
{
    const struct manifest *manifests = doctor->layer.manifests[size];
    unsigned bits = word_size_bits(size);

    if (size && !manifests[MANIFEST_IMPLICIT].exists && !manifests[MANIFEST_EXPLICIT].exists) {
        findings_add(doctor->findings, find_steam(doctor) ? FINDING_PROBLEM : FINDING_NOTE,
                     "32-bit: left out of this build; mend that, then build qprof again");
        findings_mend(doctor->findings, "%s", doctor->packages->compiler_32);
        return;
    }
    for (const struct manifest *manifest = manifests; manifest < manifests + MANIFEST_KINDS;
         manifest++) {
        if (manifest->library)
            continue;
        findings_add(doctor->findings, FINDING_PROBLEM, "%u-bit: %s: %s", bits, manifest->path,
                     manifest->fault ? manifest->fault : "it is missing");
        mend_installation(doctor);
        return;
    }
    findings_add(doctor->findings, FINDING_OK, "%u-bit: %s", bits, manifests->library);
}

static void check_other(struct doctor *doctor, const struct layer_files *other)
{
    struct findings *findings = doctor->findings;
    const char *folder = other->data_folder, *quoted = findings_quote(findings, folder);
    const char *fault = NULL;

    if (layer_files_are_copied(&doctor->layer, other)) {
        doctor->layer_is_on_loader_path = true;
        return;
    }
    for (unsigned size = WORD_SIZES; size--;) {
        for (enum manifest_kind kind = 0; kind < MANIFEST_KINDS; kind++)
            fault = other->manifests[size][kind].fault ? other->manifests[size][kind].fault : fault;
    }

    if (fault)
        findings_add(findings, FINDING_PROBLEM, "%s has a broken manifest of qprof's: %s", folder,
                     fault);
    else
        findings_add(findings, FINDING_PROBLEM,
                     "%s has the layer of another qprof, which programs may load instead", folder);
    if (exists(doctor, folder, "qprof/uninstall"))
        findings_mend(findings, "%s%s/qprof/uninstall", sudo_for(folder), quoted);
    else if (!strcmp(folder, "/usr/share") && !fault)
        findings_mend(findings, "%s", doctor->packages->remove_qprof);
    else
        findings_mend(findings, "%srm %s/vulkan/*/VkLayer_qprof.*.json", sudo_for(folder), quoted);
}

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

/* These are the loader's folders, in its order. */
static void check_loader_path(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;
    char *path = xasprintf(
        "%s:%s:/etc:%s:%s",
        variable_or("XDG_CONFIG_HOME", findings_text(findings, "%s/.config", doctor->home)),
        variable_or("XDG_CONFIG_DIRS", "/etc/xdg"),
        variable_or("XDG_DATA_HOME", findings_text(findings, "%s/.local/share", doctor->home)),
        variable_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
    struct strtab seen = {0};
    string_id last = 0;

    for (char *rest = path, *entry; (entry = strsep(&rest, ":"));) {
        const char *folder = findings_take(findings, realpath(entry, NULL));
        struct layer_files other;

        if (!folder || strtab_add(&seen, folder) <= last)
            continue;
        last++;
        layer_files_init(&other, folder);
        if (layer_files_exist(&other))
            check_other(doctor, &other);
        layer_files_finish(&other);
    }
    strtab_finish(&seen);
    free(path);
}

static void check_switches(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;

    if (getenv("QPROF_DISABLE")) {
        findings_add(findings, FINDING_PROBLEM, "QPROF_DISABLE is set, which keeps the layer off");
        findings_mend(findings, "unset QPROF_DISABLE");
    }
    if (*variable_or("VK_LOADER_LAYERS_DISABLE", "")) {
        findings_add(findings, FINDING_NOTE,
                     "VK_LOADER_LAYERS_DISABLE is set, which may keep the layer off");
        findings_mend(findings, "unset VK_LOADER_LAYERS_DISABLE");
    }
    if (!strcmp(variable_or("QPROF", ""), "1")) {
        findings_add(findings, FINDING_NOTE, "QPROF=1 is set, so every Vulkan program is recorded");
        findings_mend(findings, "unset QPROF");
    }
}

void check_layer(struct doctor *doctor)
{
    struct findings *findings = doctor->findings;

    findings_heading(findings, "Layer");
    for (unsigned size = 0; size < WORD_SIZES; size++)
        check_own(doctor, size);
    check_loader_path(doctor);

    if (doctor->layer_is_on_loader_path) {
        findings_add(findings, FINDING_OK, "the loader finds it, so QPROF=1 alone switches it on");
    } else if (doctor->layer.manifests[0][MANIFEST_IMPLICIT].library) {
        findings_add(
            findings, FINDING_NOTE,
            "'qprof record' works, but QPROF=1 alone does not: the loader does not look in %s",
            doctor->layer.data_folder);
        if (*doctor->home && !*variable_or("XDG_DATA_HOME", ""))
            findings_mend(
                findings, "%s",
                layer_files_copy_command(&doctor->layer, findings,
                                         findings_text(findings, "%s/.local", doctor->home)));
        else
            findings_mend(
                findings,
                "export XDG_DATA_DIRS=%s:\"${XDG_DATA_DIRS:-/usr/local/share:/usr/share}\"",
                findings_quote(findings, doctor->layer.data_folder));
    }
    check_switches(doctor);
}
