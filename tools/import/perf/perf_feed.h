/* Hands a recording's records to their handler in batches, so that one batch is handled on another
 * thread while the next is read. */
#pragma once

#include "import/perf/chain_reader.h"
#include "import/perf/perf_header.h"
#include "util/work_queue.h"

struct perf_item {
    const struct perf_event *event;
    struct perf_record record;
    struct call_chain chain; /* empty unless it was read ahead */
    void *allocation;        /* the feed's */
};

struct perf_handler {
    /* It gets the records in order, and never two at once. */
    void (*handle)(void *user, const struct perf_item *item);
    void *user;
    bool wants_chains; /* of most samples, so that reading them ahead pays */
};

struct perf_feed {
    struct perf_handler handler;
    struct work_queue work_queue;
    struct perf_batch {
        VEC(struct perf_item) items;
        chain_list entries;
        size_t size; /* of the records */
    } batches[WORK_QUEUE_SLOTS];
    struct chain_reader chains;
};

/* It must not move until it is finished. */
void perf_feed_init(struct perf_feed *feed, struct perf_handler handler);
/* Drains it first. */
void perf_feed_finish(struct perf_feed *feed);

/* The size of the records that the handler may not have had yet. */
size_t perf_feed_backlog(const struct perf_feed *feed);
/* `bytes` is one sound record. `allocation` is freed once that has been handled. */
void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, struct cursor bytes,
                   void *allocation);
/* Returns once the handler has had everything. Only then may the events and the header change. */
void perf_feed_drain(struct perf_feed *feed);
