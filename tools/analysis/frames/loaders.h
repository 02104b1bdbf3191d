/* Finds the threads that load while another keeps a loading screen moving.
 *
 * Such a thread works for most of a frame, and does not do so in play. Either it is all but idle
 * there, or it keeps step with the frames there and now never rests. */
#pragma once

#include "link/index/lookup.h"
#include "report/frames.h"

struct loader {
    thread_id thread;
    bool is_idle_in_play;
};

/* A zeroed one is empty. */
typedef VEC(struct loader) loader_list;

/* Replaces `loaders` with the threads of the process that could be loading in `screen`. */
void loaders_find(loader_list *loaders, const struct lookup *lookup, process_id process,
                  row_list screen, row_list play);
/* The one that did most in that frame, or 0 if none was loading. */
thread_id loaders_busiest(const loader_list *loaders, const struct lookup *lookup,
                          const struct frame_row *row);
/* When the row's loader last worked in it. */
int64_t loader_end_ns(const struct lookup *lookup, const struct frame_row *row);
