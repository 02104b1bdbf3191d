#include "doctor/layer_files.h"

#include <string.h>

#include "record/launch/injection.h"
#include "util/alloc.h"

#define manifests_foreach(size, kind)                                                              \
    for (unsigned(size) = 0; (size) < WORD_SIZES; (size)++)                                        \
        for (unsigned(kind) = 0; (kind) < MANIFEST_KINDS; (kind)++)

unsigned word_size_bits(unsigned word_size)
{
    return word_size ? 32 : INJECTION_NATIVE_BITS;
}

void layer_files_init(struct layer_files *files, const char *data_folder)
{
    files->data_folder = xstrdup(data_folder);
    manifests_foreach(size, kind)
        manifest_init(&files->manifests[size][kind], data_folder, kind, word_size_bits(size));
}

void layer_files_finish(struct layer_files *files)
{
    manifests_foreach(size, kind) manifest_finish(&files->manifests[size][kind]);
    free(files->data_folder);
}

bool layer_files_exist(const struct layer_files *files)
{
    bool exist = false;

    manifests_foreach(size, kind) exist |= files->manifests[size][kind].exists;
    return exist;
}

bool layer_files_are_copied(const struct layer_files *own, const struct layer_files *other)
{
    manifests_foreach(size, kind)
    {
        const struct manifest *manifest = &own->manifests[size][kind];
        if (manifest->library && !manifests_agree(manifest, &other->manifests[size][kind]))
            return false;
    }
    return layer_files_exist(other);
}

/* A running game has the old library mapped, so that must be replaced and not written over. */
const char *layer_files_copy_command(const struct layer_files *own, struct findings *findings,
                                     const char *prefix)
{
    size_t root_length = (size_t)(basename(own->data_folder) - own->data_folder);
    const char *root = findings_text(findings, "%.*s", (int)root_length, own->data_folder);
    const char *target = findings_quote(findings, prefix);
    const char *files = findings_text(findings, "%s/vulkan/*/VkLayer_qprof.*",
                                      findings_quote(findings, own->data_folder + root_length));

    for (unsigned size = 0; size < WORD_SIZES; size++) {
        const char *library = own->manifests[size][MANIFEST_IMPLICIT].library;
        if (library && !strncmp(library, root, root_length))
            files = findings_text(findings, "%s %s", files,
                                  findings_quote(findings, library + root_length));
    }
    return findings_text(findings,
                         "mkdir -p %s && cd %s && cp --parents --remove-destination %s %s", target,
                         findings_quote(findings, root), files, target);
}
