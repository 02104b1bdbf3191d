#include "import/perf_feed.h"

#include "util/alloc.h"

#define BATCH_RECORDS 2048
#define BATCH_BYTES (4u << 20)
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

static void handle(void *user, size_t slot)
{
    const struct perf_feed *feed = user;
    /* Copied, since the other thread writes beside it. */
    const struct perf_batch batch = feed->batches[slot];

    vec_foreach (item, &batch.items) {
        if (item < vec_last(&batch.items))
            prefetch(&item[1].record);
        feed->handler(feed->user, item->event, &item->record);
    }
}

static struct perf_batch *filling(struct perf_feed *feed)
{
    return &feed->batches[conveyor_slot(&feed->conveyor)];
}

static void empty(struct perf_batch *batch)
{
    vec_foreach (item, &batch->items)
        free(item->allocation);
    batch->items.count = batch->size = 0;
}

void perf_feed_init(struct perf_feed *feed, perf_record_handler *handler, void *user)
{
    *feed = (struct perf_feed){.handler = handler, .user = user};
    conveyor_init(&feed->conveyor, handle, feed);
}

void perf_feed_finish(struct perf_feed *feed)
{
    perf_feed_drain(feed);
    conveyor_finish(&feed->conveyor);
    for (size_t i = 0; i < CONVEYOR_SLOTS; i++) {
        empty(&feed->batches[i]);
        vec_finish(&feed->batches[i].items);
    }
}

size_t perf_feed_backlog(const struct perf_feed *feed)
{
    size_t size = 0;

    for (size_t i = 0; i < CONVEYOR_SLOTS; i++)
        size += feed->batches[i].size;
    return size;
}

void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, struct cursor bytes,
                   void *allocation)
{
    struct perf_batch *batch = filling(feed);

    vec_reserve(&batch->items, 1);

    struct perf_item *item = &batch->items.items[batch->items.count++];
    item->event = event;
    item->allocation = allocation;
    perf_record_decode(&item->record, &event->attr, bytes);
    batch->size += bytes.left;
    if (batch->items.count == BATCH_RECORDS || batch->size >= BATCH_BYTES) {
        conveyor_send(&feed->conveyor);
        empty(filling(feed));
    }
}

void perf_feed_drain(struct perf_feed *feed)
{
    conveyor_flush(&feed->conveyor);
    empty(filling(feed));
}
