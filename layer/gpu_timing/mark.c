#include "gpu_timing/mark.h"

#include "recorder/recorder.h"

/* How many unused blocks a buffer that resets its own takes into a render pass. */
#define BLOCKS_FOR_PASS 2

/* The only way to a query, so that none is written without its reset. */
static bool ready_block(struct device *device, struct command_buffer *buffer)
{
    uint32_t block;

    if (buffer->resets_itself && buffer->in_pass)
        return false;
    if (buffer->own_blocks_ready == array_count(&buffer->own_blocks, uint32_t)) {
        if (!array_reserve(&buffer->own_blocks, sizeof(block)) ||
            !mark_queries_borrow(&device->timing->mark_queries, &block))
            return false;
        array_put(&buffer->own_blocks, &block, sizeof(block));
    }

    block = ((uint32_t *)buffer->own_blocks.bytes)[buffer->own_blocks_ready++];
    if (buffer->resets_itself)
        block_reset(&device->timing->mark_queries, block, buffer->handle);
    else
        block_list_add(&device->timing->mark_queries, &buffer->to_reset, block);
    return true;
}

static bool start_block(struct device *device, struct command_buffer *buffer)
{
    if (buffer->own_blocks_used == buffer->own_blocks_ready && !ready_block(device, buffer))
        return false;
    buffer->next_query = ((uint32_t *)buffer->own_blocks.bytes)[buffer->own_blocks_used++];
    buffer->block_end = buffer->next_query + MARK_BLOCK_SIZE;
    return true;
}

/* In a multiview pass a timestamp takes a query for each view, and the first has the time. */
static bool write_timestamp(struct device *device, struct command_buffer *buffer,
                            enum sb_mark_kind kind)
{
    /* On lavapipe this stage follows earlier work too, and saves a flush: see region_mark_run(). */
    bool is_top = device->is_lavapipe && (kind == SB_MARK_BEGIN_RUN || kind == SB_MARK_END_RUN);
    VkPipelineStageFlagBits stage =
        is_top ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;

    if (!array_reserve(&buffer->queries, sizeof(uint32_t)) ||
        (buffer->next_query + buffer->view_count > buffer->block_end &&
         !start_block(device, buffer)))
        return false;

    struct mark_run query = mark_queries_run(&device->timing->mark_queries, &buffer->next_query, 1);
    device->vk.CmdWriteTimestamp(buffer->handle, stage, query.pool, query.first);
    array_put(&buffer->queries, &buffer->next_query, sizeof(uint32_t));
    buffer->next_query += buffer->view_count;
    return true;
}

bool mark_add_sized(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
                    const void *text, size_t length, bool may_time)
{
    mark.text_size = (uint16_t)SB_ALIGN(length);
    if (!array_reserve(&buffer->marks, sizeof(mark) + mark.text_size))
        return false;
    mark.timed = may_time && buffer->timed && write_timestamp(device, buffer, mark.kind);

    array_put(&buffer->marks, &mark, sizeof(mark));
    array_put(&buffer->marks, text, length);
    array_put(&buffer->marks, &(uint64_t){0}, mark.text_size - length);
    return mark.timed;
}

bool mark_add(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
              const char *text, bool may_time)
{
    return mark_add_sized(device, buffer, mark, text, recorder_text_length(text), may_time);
}

void marks_before_action(struct device *device, struct command_buffer *buffer)
{
    if (!buffer || !buffer->may_resume)
        return;
    buffer->may_resume = false;
    for (size_t at = buffer->waiting_marks; buffer->timed && at < buffer->marks.size;) {
        struct sb_mark *mark = (struct sb_mark *)((char *)buffer->marks.bytes + at);
        mark->timed = mark->kind != SB_MARK_LEFT_OUT && write_timestamp(device, buffer, mark->kind);
        at += sizeof(*mark) + mark->text_size;
    }
}

void marks_before_pass(struct device *device, struct command_buffer *buffer)
{
    const struct instance *instance = device->instance;

    marks_before_action(device, buffer);
    if (!buffer->timed || !buffer->resets_itself || !instance->debug_utils ||
        !instance->settings.labels)
        return;
    while (buffer->own_blocks_ready < buffer->own_blocks_used + BLOCKS_FOR_PASS &&
           ready_block(device, buffer))
        continue;
}

/* If it comes twice inside one suspended pass, its results cannot be copied in between. */
void marks_before_resume(struct command_buffer *buffer)
{
    buffer->resumes |= buffer->may_resume;
    buffer->timed &= !(buffer->may_resume && buffer->simultaneous);
    buffer->may_resume = false;
}

/* A label may stand where a timestamp may not: in a subpass of secondary buffers, and between the
 * halves of a suspended render pass. */
bool marks_allow_timestamp(const struct command_buffer *buffer)
{
    return buffer->in_pass ? !buffer->only_secondaries : !buffer->may_resume && !buffer->suspended;
}
