/* Tells loading screens from play.
 *
 * A long frame alone is never taken for loading, whatever it did, because a freeze in play also
 * reads files and makes pipelines. What tells them apart is the picture: a loading screen draws a
 * small part of what the play next to it draws, for several frames, while the program is busy. */
#pragma once

#include "link/index/lookup.h"
#include "report/frames.h"

/* A light frame that takes this long is not drawing. */
#define LOADING_BUSY_MS 50

/* Sets `is_loading` and `loader` in the rows of `all`, which must have their frame times. */
void loading_mark(struct series *series, const struct lookup *lookup);
