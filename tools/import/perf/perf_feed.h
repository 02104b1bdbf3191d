/* Decodes and handles records on a second thread, in order, so that reading goes on meanwhile. */
#pragma once

#include "import/perf/perf_header.h"
#include "util/work_queue.h"

typedef void perf_record_handler(void *user, const struct perf_event *event,
                                 const struct perf_record *record);

struct perf_batch {
    VEC(struct perf_item) items;
    size_t size; /* of their records */
};

struct perf_feed {
    struct work_queue work_queue;
    perf_record_handler *handle;
    void *user;
    struct perf_batch batches[WORK_QUEUE_SLOTS];
    uint64_t skipped; /* records that made no sense; to be read once it is finished */
};

/* It must not move until it is finished. */
void perf_feed_init(struct perf_feed *feed, perf_record_handler *handle, void *user);
/* Handles what is left. */
void perf_feed_finish(struct perf_feed *feed);

/* Borrows the event and the bytes until they are handled. Then frees a copy. */
void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, const void *bytes,
                   uint16_t size, bool is_copy);
/* Returns once all are handled. Call before changing what the handler reads. */
void perf_feed_drain(struct perf_feed *feed);
/* How many bytes of records may still be in use. */
size_t perf_feed_backlog(const struct perf_feed *feed);
