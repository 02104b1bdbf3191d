/* Hands a recording's records to their handler in batches, so that one batch is handled on another
 * thread while the next is read. Initialise one as {.handler = ..., .user = ...}. */
#pragma once

#include "import/perf_header.h"
#include "util/task.h"

/* It gets the records in order, and never two at once. */
typedef void perf_record_handler(void *user, const struct perf_event *event,
                                 const struct perf_record *record);

struct perf_batch {
    VEC(struct perf_item) items;
    size_t size; /* of the records */
};

struct perf_feed {
    perf_record_handler *handler;
    void *user;
    struct perf_batch filling, handling;
    struct task task;
};

/* More than the records that have been added and not yet handled ever take. */
#define PERF_FEED_MAX_BYTES (9u << 20)

/* `bytes` is one sound record. `allocation` is freed once that has been handled. */
void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, struct cursor bytes,
                   void *allocation);
/* Returns once the handler has had everything. Only then may the events and the header change. */
void perf_feed_drain(struct perf_feed *feed);
/* Drains it first. */
void perf_feed_finish(struct perf_feed *feed);
