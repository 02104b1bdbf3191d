#include "import/perf/perf_feed.h"

#include "util/alloc.h"

#define BATCH_RECORDS 8192
#define BATCH_BYTES (4u << 20)

struct perf_item {
    const struct perf_event *event;
    const void *bytes;
    uint16_t size;
    bool is_copy;
};

static void handle_batch(void *user, size_t slot)
{
    struct perf_feed *feed = user;
    /* Copied, since the other thread writes beside them. */
    const struct perf_batch batch = feed->batches[slot];
    perf_record_handler *handle = feed->handle;
    void *handler_user = feed->user;

    vec_foreach (item, &batch.items) {
        struct perf_record record;
        if (perf_record_decode(&record, &item->event->attr, cursor_over(item->bytes, item->size)))
            handle(handler_user, item->event, &record);
        else
            feed->skipped++;
    }
}

static struct perf_batch *filling(struct perf_feed *feed)
{
    return &feed->batches[work_queue_slot(&feed->work_queue)];
}

static void empty(struct perf_batch *batch)
{
    vec_foreach (item, &batch->items) {
        if (item->is_copy)
            free((void *)item->bytes);
    }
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

void perf_feed_add(struct perf_feed *feed, const struct perf_event *event, const void *bytes,
                   uint16_t size, bool is_copy)
{
    struct perf_batch *batch = filling(feed);

    vec_push(&batch->items, (struct perf_item){event, bytes, size, is_copy});
    batch->size += size;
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
