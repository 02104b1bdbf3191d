#include "import/perf/perf_feed.h"

#include "util/alloc.h"

#define BATCH_RECORDS 2048
#define BATCH_BYTES (4u << 20)
#define BATCH_ENTRIES (64u << 10)

static void handle(void *user, size_t slot)
{
    const struct perf_feed *feed = user;
    /* Copied, since the other thread writes beside them. */
    const struct perf_batch batch = feed->batches[slot];
    const struct perf_handler handler = feed->handler;

    vec_foreach (item, &batch.items)
        handler.handle(handler.user, item);
}

static struct perf_batch *filling(struct perf_feed *feed)
{
    return &feed->batches[work_queue_slot(&feed->work_queue)];
}

static void empty(struct perf_batch *batch)
{
    vec_foreach (item, &batch->items)
        free(item->allocation);
    batch->items.count = batch->entries.count = batch->size = 0;
}

void perf_feed_init(struct perf_feed *feed, struct perf_handler handler)
{
    *feed = (struct perf_feed){.handler = handler};
    work_queue_init(&feed->work_queue, handle, feed);
}

void perf_feed_finish(struct perf_feed *feed)
{
    perf_feed_drain(feed);
    work_queue_finish(&feed->work_queue);
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++) {
        empty(&feed->batches[i]);
        vec_finish(&feed->batches[i].items);
        vec_finish(&feed->batches[i].entries);
    }
    chain_reader_finish(&feed->chains);
}

size_t perf_feed_backlog(const struct perf_feed *feed)
{
    size_t size = 0;

    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        size += feed->batches[i].size;
    return size;
}

/* Items point into the batch's entries, so those get all their room at once. */
static struct call_chain read_chain(struct perf_feed *feed, struct perf_batch *batch,
                                    const struct perf_record *record)
{
    struct call_chain chain = chain_reader_read(&feed->chains, record);

    if (!batch->entries.items)
        vec_reserve(&batch->entries, BATCH_ENTRIES + PERF_CHAIN_MAX_ENTRIES);
    chain.entries = memcpy(batch->entries.items + batch->entries.count, chain.entries,
                           chain.count * sizeof(*chain.entries));
    batch->entries.count += chain.count;
    return chain;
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
    item->chain = (struct call_chain){0};
    if (feed->handler.wants_chains && item->record.type == PERF_RECORD_SAMPLE &&
        !(event->attr.sample_type & PERF_SAMPLE_STACK_USER))
        item->chain = read_chain(feed, batch, &item->record);

    batch->size += bytes.left;
    if (batch->items.count == BATCH_RECORDS || batch->size >= BATCH_BYTES ||
        batch->entries.count >= BATCH_ENTRIES) {
        work_queue_send(&feed->work_queue);
        empty(filling(feed));
    }
}

void perf_feed_drain(struct perf_feed *feed)
{
    work_queue_flush(&feed->work_queue);
    empty(filling(feed));
}
