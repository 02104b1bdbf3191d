#include "gpu_timing/mark_queries.h"

#define BLOCKS_PER_POOL (MARK_POOL_SIZE / MARK_BLOCK_SIZE)

void mark_queries_init(struct mark_queries *queries, struct device *device)
{
    *queries = (struct mark_queries){.device = device, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void mark_queries_finish(struct mark_queries *queries)
{
    for (uint32_t i = 0; i < queries->pool_count; i++)
        queries->device->vk.DestroyQueryPool(queries->device->handle, queries->pools[i], NULL);
}

static void add_pool(struct mark_queries *queries)
{
    static const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = MARK_POOL_SIZE,
    };

    if (queries->pool_count == MARK_MAX_POOLS ||
        queries->device->vk.CreateQueryPool(queries->device->handle, &info, NULL,
                                            &queries->pools[queries->pool_count]))
        return;
    queries->pool_count++;
    /* Lent in rising order, so that one run often covers several blocks. */
    for (uint32_t i = 1; i <= BLOCKS_PER_POOL; i++)
        queries->free_blocks[queries->free_count++] =
            (uint16_t)(queries->pool_count * BLOCKS_PER_POOL - i);
}

bool mark_queries_borrow(struct mark_queries *queries, uint32_t *block)
{
    pthread_mutex_lock(&queries->mutex);
    if (!queries->free_count)
        add_pool(queries);

    bool found = queries->free_count;
    if (found)
        *block = (uint32_t)queries->free_blocks[--queries->free_count] * MARK_BLOCK_SIZE;
    pthread_mutex_unlock(&queries->mutex);
    return found;
}

void mark_queries_return(struct mark_queries *queries, const uint32_t *blocks, size_t count)
{
    if (!count)
        return;
    pthread_mutex_lock(&queries->mutex);
    while (count)
        queries->free_blocks[queries->free_count++] = (uint16_t)(blocks[--count] / MARK_BLOCK_SIZE);
    pthread_mutex_unlock(&queries->mutex);
}

struct mark_run mark_queries_run(const struct mark_queries *queries, const uint32_t *numbers,
                                 uint32_t count)
{
    struct mark_run run = {queries->pools[*numbers / MARK_POOL_SIZE], *numbers % MARK_POOL_SIZE, 1};

    while (run.count < count && run.first + run.count < MARK_POOL_SIZE &&
           numbers[run.count] == *numbers + run.count)
        run.count++;
    return run;
}

void block_list_add(struct mark_queries *queries, struct block_list *list, uint32_t block)
{
    uint16_t index = (uint16_t)(block / MARK_BLOCK_SIZE);

    block_list_join(queries, list, (struct block_list){index, index, 1});
}

void block_list_join(struct mark_queries *queries, struct block_list *list, struct block_list part)
{
    if (!part.count)
        return;
    if (list->count)
        queries->next_block[list->last] = part.first;
    else
        list->first = part.first;
    list->last = part.last;
    list->count += part.count;
}

void block_reset(const struct mark_queries *queries, uint32_t block, VkCommandBuffer commands)
{
    struct mark_run run = mark_queries_run(queries, &block, 1);

    if (commands)
        queries->device->vk.CmdResetQueryPool(commands, run.pool, run.first, MARK_BLOCK_SIZE);
    else
        queries->device->ResetQueryPool(queries->device->handle, run.pool, run.first,
                                        MARK_BLOCK_SIZE);
}

void block_list_reset(const struct mark_queries *queries, struct block_list list,
                      VkCommandBuffer commands)
{
    for (uint32_t i = 0, index = list.first; i < list.count; i++) {
        if (i)
            index = queries->next_block[index];
        block_reset(queries, index * MARK_BLOCK_SIZE, commands);
    }
}
