/* Doctor's checks, in the order in which they run. Each prints its own heading. */
#pragma once

#include "doctor/findings.h"
#include "doctor/layer_files.h"
#include "doctor/packages.h"
#include "doctor/trial.h"

struct doctor {
    struct findings *findings;
    const struct package_commands *packages;
    const char *home; /* "" if there is none */
    struct layer_files layer;
    struct trials trials;

    /* What one check learns for later ones. */
    bool layer_is_on_loader_path;
    bool captured[WORD_SIZES];
};

void check_layer(struct doctor *doctor);
void check_vulkan(struct doctor *doctor);
void check_sampling(struct doctor *doctor);
void check_setup(struct doctor *doctor);
void check_steam(struct doctor *doctor);
void check_space(struct doctor *doctor);

/* For check_vulkan(): judges the probe's capture of one GPU. Returns false if there is none. */
bool check_gpu_clock(struct doctor *doctor, const struct trial *trial, bool only_briefly);

/* The folder that holds native Steam's files, or NULL. */
const char *find_steam(struct doctor *doctor);

/* Says how to put back a file of qprof's own that is missing or damaged. */
void mend_installation(struct doctor *doctor);
