/* What the tests of installing share. Paths are from the scratch folder. */
#pragma once

#include "record/sampling.h"

/* Starts a command on a read-only system that has neither the checkout nor its build folder. More
 * of bubblewrap's options may follow. */
#define WITHOUT_CHECKOUT                                                                           \
    "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", BUILD_DIR, "--tmpfs", SOURCE_DIR,  \
        "--bind", scratch_dir(), scratch_dir()

/* Records the demo, explains it and runs doctor with the programs in `prefix`, each started by
 * `launcher`. */
void assert_main_job_works(const char *const *launcher, const char *prefix);

/* Runs CPack with one generator, and returns the package. */
const char *make_package(const char *generator);

/* Every path below a folder, in order. */
const char *list_tree(const char *folder);
