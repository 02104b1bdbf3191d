#include "import/wine/feed.h"

#include "util/alloc.h"
#include "util/conveyor.h"

#define BATCH_SIZE (1 << 20)
/* More than wine_event_text() keeps. */
#define MAX_TEXT_SIZE 8192

enum item_kind {
    ITEM_EVENT,
    ITEM_ANNOUNCEMENT,
    ITEM_END_OF_RUN,
};

/* It is stored only as far as the event uses it. The event's text follows. */
struct item {
    uint32_t size;
    enum item_kind kind;
    int64_t time_ns;
    uint32_t pid, tid;
    uint32_t unix_tid;
    bool coarse;
    struct wine_event event;
};

struct batch {
    uint8_t *bytes;
    size_t size;
};

struct wine_feed {
    struct wine_tracker *tracker;
    struct conveyor conveyor;
    struct batch batches[CONVEYOR_SLOTS];
};

static void track(void *user, size_t slot)
{
    struct wine_feed *feed = user;
    struct wine_tracker *tracker = feed->tracker;
    const struct batch batch = feed->batches[slot];

    for (size_t at = 0; at < batch.size;) {
        const struct item *item = (const void *)(batch.bytes + at);
        struct wine_line line = {
            .time_ns = item->time_ns, .coarse = item->coarse, .pid = item->pid, .tid = item->tid};

        if (item->kind == ITEM_EVENT)
            wine_tracker_add(tracker, &line, &item->event);
        else if (item->kind == ITEM_ANNOUNCEMENT)
            wine_tracker_announce(tracker, item->tid, (int32_t)item->pid, (int32_t)item->unix_tid);
        else
            wine_tracker_end_run(tracker, item->time_ns);
        at += item->size;
    }
    feed->batches[slot].size = 0;
}

static struct batch *filling(struct wine_feed *feed)
{
    return &feed->batches[conveyor_slot(&feed->conveyor)];
}

/* Returns room for an item of any size. */
static struct item *next_item(struct wine_feed *feed)
{
    if (filling(feed)->size + sizeof(struct item) + MAX_TEXT_SIZE > BATCH_SIZE)
        conveyor_send(&feed->conveyor);

    struct batch *batch = filling(feed);
    if (!batch->bytes)
        batch->bytes = xreallocarray(NULL, BATCH_SIZE, 1);
    return (void *)(batch->bytes + batch->size);
}

static void commit(struct wine_feed *feed, struct item *item, size_t size)
{
    item->size = (uint32_t)((size + _Alignof(struct item) - 1) & ~(_Alignof(struct item) - 1));
    filling(feed)->size += item->size;
}

struct wine_feed *wine_feed_create(struct wine_tracker *tracker)
{
    struct wine_feed *feed = xcalloc(1, sizeof(*feed));

    feed->tracker = tracker;
    conveyor_init(&feed->conveyor, track, feed);
    return feed;
}

void wine_feed_destroy(struct wine_feed *feed)
{
    conveyor_flush(&feed->conveyor);
    conveyor_finish(&feed->conveyor);
    for (size_t i = 0; i < CONVEYOR_SLOTS; i++)
        free(feed->batches[i].bytes);
    free(feed);
}

void wine_feed_add(struct wine_feed *feed, const struct wine_line *line,
                   const struct wine_event *event)
{
    struct item *item = next_item(feed);
    size_t size = offsetof(struct item, event.wait);

    item->kind = ITEM_EVENT;
    item->time_ns = line->time_ns;
    item->coarse = line->coarse;
    item->pid = line->pid;
    item->tid = line->tid;
    memcpy(&item->event, event, offsetof(struct wine_event, wait));
    if (event->kind == WINE_WAIT || event->kind == WINE_SIGNAL_AND_WAIT) {
        memcpy(&item->event.wait, &event->wait, wine_wait_size(&event->wait));
        size += wine_wait_size(&event->wait);
    } else if (event->kind == WINE_OPEN || event->kind == WINE_RENAME || event->kind == WINE_LOAD) {
        size_t length = MIN(event->text.left, MAX_TEXT_SIZE);
        item->event.text =
            cursor_over(memcpy((uint8_t *)item + size, event->text.at, length), length);
        size += length;
    }
    commit(feed, item, size);
}

void wine_feed_announce(struct wine_feed *feed, uint32_t tid, int32_t unix_pid, int32_t unix_tid)
{
    struct item *item = next_item(feed);

    *item = (struct item){.kind = ITEM_ANNOUNCEMENT,
                          .pid = (uint32_t)unix_pid,
                          .tid = tid,
                          .unix_tid = (uint32_t)unix_tid};
    commit(feed, item, offsetof(struct item, event));
}

void wine_feed_end_run(struct wine_feed *feed, int64_t time_ns)
{
    struct item *item = next_item(feed);

    *item = (struct item){.kind = ITEM_END_OF_RUN, .time_ns = time_ns};
    commit(feed, item, offsetof(struct item, event));
}
