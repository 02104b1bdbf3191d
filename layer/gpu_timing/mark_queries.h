/* A device's supply of timestamp queries for marks inside the game's command buffers. They are
 * lent in blocks, and numbered across pools. Any thread may call. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "dispatch/device.h"

/* A timestamp in a multiview pass takes a query for each view, and there are at most 32 views. */
#define MARK_BLOCK_SIZE 32
#define MARK_POOL_SIZE 4096
#define MARK_MAX_POOLS 64
#define MARK_MAX_BLOCKS (MARK_MAX_POOLS * MARK_POOL_SIZE / MARK_BLOCK_SIZE)

struct mark_queries {
    struct device *device;
    pthread_mutex_t mutex;
    VkQueryPool pools[MARK_MAX_POOLS];
    uint32_t pool_count;
    uint16_t free_blocks[MARK_MAX_BLOCKS];
    uint32_t free_count;
    uint16_t next_block[MARK_MAX_BLOCKS]; /* in a list, and under whatever guards that */
};

/* Its links are in the supply, so that adding to it cannot fail. A zeroed one is empty. */
struct block_list {
    uint16_t first, last;
    uint32_t count;
};

/* Queries that follow each other in one pool. */
struct mark_run {
    VkQueryPool pool;
    uint32_t first, count;
};

void mark_queries_init(struct mark_queries *queries, struct device *device);
void mark_queries_finish(struct mark_queries *queries);

/* A block goes by the number of its first query. */
bool mark_queries_borrow(struct mark_queries *queries, uint32_t *block);
void mark_queries_return(struct mark_queries *queries, const uint32_t *blocks, size_t count);

/* A block is in one list at a time. `part` stays valid, and can be joined to another list when this
 * one is no longer used. */
void block_list_add(struct mark_queries *queries, struct block_list *list, uint32_t block);
void block_list_join(struct mark_queries *queries, struct block_list *list, struct block_list part);

/* By recording into `commands`, or from the host if that is NULL. */
void block_reset(const struct mark_queries *queries, uint32_t block, VkCommandBuffer commands);
void block_list_reset(const struct mark_queries *queries, struct block_list list,
                      VkCommandBuffer commands);

/* The longest run at the start of `numbers`. `count` is at least 1. */
struct mark_run mark_queries_run(const struct mark_queries *queries, const uint32_t *numbers,
                                 uint32_t count);
