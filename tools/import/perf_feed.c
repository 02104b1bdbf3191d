#include "import/perf_feed.h"

#include "util/alloc.h"

#define BATCH_RECORDS 4096
#define BATCH_BYTES (4u << 20)
#define CACHE_LINE 64
#define PREFETCH_BYTES 1024

struct perf_item {
    const struct perf_event *event;
    void *allocation;
    struct perf_record record;
};

/* A copy of a stack comes cold from the file, and unwinding would wait for each line in turn. */
static void prefetch(const struct perf_record *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return;

    const struct perf_sample *sample = &record->sample;
    const struct cursor *parts[] = {&sample->chain, &sample->registers, &sample->stack};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        for (size_t at = 0; at < MIN(parts[i]->left, PREFETCH_BYTES); at += CACHE_LINE)
            __builtin_prefetch(parts[i]->at + at);
    }
}

static void handle(void *argument)
{
    const struct perf_feed *feed = argument;
    /* Copied, since the other thread writes beside them. */
    const struct perf_batch batch = feed->handling;
    perf_record_handler *handler = feed->handler;
    void *user = feed->user;

    vec_foreach (item, &batch.items) {
        if (item < vec_last(&batch.items))
            prefetch(&item[1].record);
        handler(user, item->event, &item->record);
    }
}

static void empty(struct perf_batch *batch)
{
    vec_foreach (item, &batch->items)
        free(item->allocation);
    batch->items.count = batch->size = 0;
}

static void swap_batches(struct perf_feed *feed)
{
    task_wait(&feed->task);

    struct perf_batch handled = feed->handling;
    feed->handling = feed->filling;
    feed->filling = handled;
}

void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, struct cursor bytes,
                   void *allocation)
{
    struct perf_batch *batch = &feed->filling;

    vec_reserve(&batch->items, 1);

    struct perf_item *item = &batch->items.items[batch->items.count++];
    item->event = event;
    item->allocation = allocation;
    perf_record_decode(&item->record, &event->attr, bytes);
    batch->size += bytes.left;
    if (batch->items.count < BATCH_RECORDS && batch->size < BATCH_BYTES)
        return;
    swap_batches(feed);
    task_start(&feed->task, handle, feed);
    empty(&feed->filling);
}

void perf_feed_drain(struct perf_feed *feed)
{
    swap_batches(feed);
    handle(feed);
    empty(&feed->filling);
    empty(&feed->handling);
}

void perf_feed_finish(struct perf_feed *feed)
{
    perf_feed_drain(feed);
    vec_finish(&feed->filling.items);
    vec_finish(&feed->handling.items);
}
