/* Plots frame times in block characters. A column shows the slowest of its frames. */
#pragma once

#include "export/report/terminal.h"
#include "report/frames.h"

void frame_plot_write(struct terminal *terminal, const struct series *series);
