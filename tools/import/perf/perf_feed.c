#include "import/perf/perf_feed.h"

#include "util/alloc.h"

#define BATCH_RECORDS 2048
#define BATCH_BYTES (4u << 20)

struct perf_item {
    const struct perf_event *event;
    struct perf_record record;
    void *allocation;
};

static void handle_batch(void *user, size_t slot)
{
    const struct perf_feed *feed = user;
    /* Copied, since the other thread writes beside them. */
    const struct perf_batch batch = feed->batches[slot];
    perf_record_handler *handle = feed->handle;
    void *handler_user = feed->user;

    vec_foreach (item, &batch.items)
        handle(handler_user, item->event, &item->record);
}

static struct perf_batch *filling(struct perf_feed *feed)
{
    return &feed->batches[work_queue_slot(&feed->work_queue)];
}

static void empty(struct perf_batch *batch)
{
    vec_foreach (item, &batch->items)
        free(item->allocation);
    batch->items.count = batch->size = 0;
}

void perf_feed_init(struct perf_feed *feed, perf_record_handler *handle, void *user)
{
    *feed = (struct perf_feed){.handle = handle, .user = user};
    work_queue_init(&feed->work_queue, handle_batch, feed);
}

void perf_feed_finish(struct perf_feed *feed)
{
    perf_feed_drain(feed);
    work_queue_finish(&feed->work_queue);
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++) {
        empty(&feed->batches[i]);
        vec_finish(&feed->batches[i].items);
    }
}

void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, struct cursor bytes,
                   void *allocation)
{
    struct perf_batch *batch = filling(feed);

    vec_push(&batch->items, (struct perf_item){.event = event, .allocation = allocation});
    perf_record_decode(&vec_last(&batch->items)->record, &event->attr, bytes);
    batch->size += bytes.left;
    if (batch->items.count == BATCH_RECORDS || batch->size >= BATCH_BYTES) {
        work_queue_send(&feed->work_queue);
        empty(filling(feed));
    }
}

void perf_feed_drain(struct perf_feed *feed)
{
    work_queue_flush(&feed->work_queue);
    empty(filling(feed));
}

size_t perf_feed_backlog(const struct perf_feed *feed)
{
    size_t size = 0;

    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        size += feed->batches[i].size;
    return size;
}
