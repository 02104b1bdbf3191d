/* The demo's command line. */
#pragma once

#include "plan.h"

struct options {
    struct plan plan;
    unsigned frames, in_flight;
    bool has_render_thread, has_bystanders;
    const char *screenshot;
};

/* Exits on a mistake. */
struct options options_parse(int argc, char **argv);
