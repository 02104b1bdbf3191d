/* Hands a log's events to its tracker in batches, so that one batch is tracked on another thread
 * while the next is parsed. Until the feed is destroyed, the caller must leave the tracker and its
 * timeline alone. The functions stand for the tracker's own. */
#pragma once

#include "import/wine/tracker.h"

struct wine_feed;

struct wine_feed *wine_feed_create(struct wine_tracker *tracker);
/* Returns once the tracker has had everything. */
void wine_feed_destroy(struct wine_feed *feed);

void wine_feed_add(struct wine_feed *feed, const struct wine_line *line,
                   const struct wine_event *event);
void wine_feed_announce(struct wine_feed *feed, uint32_t tid, int32_t unix_pid, int32_t unix_tid);
void wine_feed_end_run(struct wine_feed *feed, int64_t time_ns);
