/* This qprof's own layer, and how the layers in other folders compare with it. */
#pragma once

#include "doctor/findings.h"
#include "doctor/manifest.h"

/* The native one first. */
#ifdef __x86_64__
#define WORD_SIZES 2
#else
#define WORD_SIZES 1
#endif

unsigned word_size_bits(unsigned word_size);

struct layer_files {
    char *data_folder;
    struct manifest manifests[WORD_SIZES][MANIFEST_KINDS];
};

void layer_files_init(struct layer_files *files, const char *data_folder);
void layer_files_finish(struct layer_files *files);

bool layer_files_exist(const struct layer_files *files);
/* Whether `other` has a like manifest for each sound one of `own`. */
bool layer_files_are_copied(const struct layer_files *own, const struct layer_files *other);

/* The command that copies the layer to `prefix`, where it then lies as it does here. */
const char *layer_files_copy_command(const struct layer_files *own, struct findings *findings,
                                     const char *prefix);
