/* One of the layer's manifests, and the library that it names. */
#pragma once

#include <stdbool.h>

enum manifest_kind {
    MANIFEST_IMPLICIT, /* serves QPROF=1 */
    MANIFEST_EXPLICIT, /* serves VK_INSTANCE_LAYERS */
    MANIFEST_KINDS
};

struct manifest {
    char *path;
    bool exists;
    char *library; /* a path with no link in it; NULL unless the manifest is sound */
    char *fault;   /* why one that exists is not */
};

/* Reads it from a folder such as /usr/share. */
void manifest_init(struct manifest *manifest, const char *data_folder, enum manifest_kind kind,
                   unsigned bits);
void manifest_finish(struct manifest *manifest);

/* Whether both are sound, and their libraries have the same bytes. */
bool manifests_agree(const struct manifest *a, const struct manifest *b);
