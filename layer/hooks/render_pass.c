#include "hooks/render_pass.h"

#include <string.h>

#include "calls/object.h"
#include "gpu_timing/mark.h"
#include "gpu_timing/region.h"
#include "gpu_timing/run.h"

struct pass {
    VkRenderPass handle; /* VK_NULL_HANDLE in dynamic rendering */
    VkExtent2D extent;
    uint32_t view_count;
    uint64_t formats; /* a byte for each of the first attachments */
    bool only_secondaries, resumes, suspends;
};

static uint64_t add_format(uint64_t formats, uint64_t format)
{
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(formats >> shift))
            return formats | (format < UINT8_MAX ? format : UINT8_MAX) << shift;
    }
    return formats;
}

static uint64_t formats_of(struct handle_map *map, uint64_t handle)
{
    _Atomic uint64_t *formats = handle_map_find(map, handle);

    return formats ? *formats : 0;
}

/* Dynamic rendering tells its attachments' formats only through their views. */
VkResult qprof_CreateImageView(VkDevice handle, const VkImageViewCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkImageView *view)
{
    struct device *device = device_from(handle);
    const VkImageViewUsageCreateInfo *usage =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO);
    VkResult result = device->vk.CreateImageView(handle, info, allocator, view);

    if (result == VK_SUCCESS && device->can_suspend_passes &&
        (!usage || usage->usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                   VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)))
        handle_map_set(&device->timing->view_formats, HANDLE_BITS(*view), info->format);
    return result;
}

void qprof_DestroyImageView(VkDevice handle, VkImageView view,
                            const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);

    handle_map_remove(&device->timing->view_formats, HANDLE_BITS(view));
    device->vk.DestroyImageView(handle, view, allocator);
}

static uint64_t add_attachment(struct device *device, uint64_t formats,
                               const VkRenderingAttachmentInfo *attachment)
{
    uint64_t view = attachment ? HANDLE_BITS(attachment->imageView) : 0;

    return add_format(formats, formats_of(&device->timing->view_formats, view));
}

static uint32_t most_views(uint32_t so_far, uint32_t view_mask)
{
    uint32_t views = (uint32_t)__builtin_popcount(view_mask);

    return views > so_far ? views : so_far;
}

/* Too many views only waste queries. Too few would have two timestamps write the same one. */
static uint32_t views_of(struct device *device, VkRenderPass pass)
{
    _Atomic uint64_t *views = handle_map_find(&device->timing->multiview_passes, HANDLE_BITS(pass));

    return views ? (uint32_t)*views : device->timing->lost_view_count ? MARK_BLOCK_SIZE : 1;
}

/* The entry is left at destruction: a driver may give equal passes the same handle. */
static void pass_created(struct device *device, VkRenderPass pass, uint32_t view_count,
                         uint64_t formats)
{
    handle_map_set(&device->timing->pass_formats, HANDLE_BITS(pass), formats);
    if (view_count == 1)
        handle_map_remove(&device->timing->multiview_passes, HANDLE_BITS(pass));
    else if (!handle_map_set(&device->timing->multiview_passes, HANDLE_BITS(pass), view_count))
        device->timing->lost_view_count = true;
    object_created(device, VK_OBJECT_TYPE_RENDER_PASS, HANDLE_BITS(pass), (struct sb_object){0});
}

VkResult qprof_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    struct device *device = device_from(handle);
    const VkRenderPassMultiviewCreateInfo *multiview =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    VkResult result = device->vk.CreateRenderPass(handle, info, allocator, pass);
    uint32_t view_count = 1;
    uint64_t formats = 0;

    for (uint32_t i = 0; i < info->attachmentCount; i++)
        formats = add_format(formats, info->pAttachments[i].format);
    for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
        view_count = most_views(view_count, multiview->pViewMasks[i]);
    if (result == VK_SUCCESS)
        pass_created(device, *pass, view_count, formats);
    return result;
}

#define CREATE_RENDER_PASS_2(name)                                                                 \
    VkResult qprof_##name(VkDevice handle, const VkRenderPassCreateInfo2 *info,                    \
                          const VkAllocationCallbacks *allocator, VkRenderPass *pass)              \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        VkResult result = device->vk.name(handle, info, allocator, pass);                          \
        uint64_t formats = 0;                                                                      \
        uint32_t view_count = 1;                                                                   \
                                                                                                   \
        for (uint32_t i = 0; i < info->attachmentCount; i++)                                       \
            formats = add_format(formats, info->pAttachments[i].format);                           \
        for (uint32_t i = 0; i < info->subpassCount; i++)                                          \
            view_count = most_views(view_count, info->pSubpasses[i].viewMask);                     \
        if (result == VK_SUCCESS)                                                                  \
            pass_created(device, *pass, view_count, formats);                                      \
        return result;                                                                             \
    }
CREATE_RENDER_PASS_2(CreateRenderPass2)
CREATE_RENDER_PASS_2(CreateRenderPass2KHR)

void render_pass_begin_buffer(struct device *device, struct command_buffer *buffer,
                              const VkCommandBufferBeginInfo *info)
{
    /* Otherwise the inheritance info's render pass is ignored, and may be anything. */
    bool continues = buffer->secondary && info->pInheritanceInfo &&
                     info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;

    buffer->has_passes = buffer->suspended = buffer->only_secondaries = false;
    buffer->in_pass = continues;
    buffer->may_resume = device->can_suspend_passes && !continues;
    buffer->resumes = false;
    buffer->waiting_marks = 0;
    buffer->view_count = 1;
    if (!continues)
        return;

    const VkCommandBufferInheritanceRenderingInfo *rendering = chain_find(
        info->pInheritanceInfo->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    buffer->view_count = most_views(views_of(device, info->pInheritanceInfo->renderPass),
                                    rendering ? rendering->viewMask : 0);
    runs_begin_part(buffer);
}

static uint16_t saturate(uint32_t value)
{
    return value < UINT16_MAX ? (uint16_t)value : UINT16_MAX;
}

/* Call before the driver's command, so that the mark is outside the pass. */
static void begin_pass(struct device *device, VkCommandBuffer handle, struct pass pass)
{
    struct command_buffer *buffer = command_buffer_from(device, handle);
    struct sb_mark mark = {
        .kind = SB_MARK_BEGIN_PASS,
        .width = saturate(pass.extent.width),
        .height = saturate(pass.extent.height),
        .render_pass = HANDLE_BITS(pass.handle),
    };
    char formats[sizeof(pass.formats) + 1] = {0};

    if (!buffer)
        return;
    memcpy(formats, &pass.formats, sizeof(pass.formats));
    runs_before_pass(device, buffer);
    if (pass.resumes)
        marks_before_resume(buffer);
    else
        marks_before_pass(device, buffer);
    if (device->instance->settings.render_passes && !pass.resumes &&
        region_begin_pass(device, buffer, mark, formats) && !pass.suspends)
        runs_begin_pass(buffer);
    if (pass.resumes || pass.suspends)
        runs_begin_part(buffer);
    buffer->has_passes = buffer->in_pass = true;
    buffer->suspended = pass.suspends;
    buffer->only_secondaries = pass.only_secondaries;
    buffer->view_count = pass.view_count;
}

/* Call after the driver's command. */
static void end_pass(struct device *device, struct command_buffer *buffer)
{
    if (!buffer)
        return;
    runs_end_pass(device, buffer);
    buffer->in_pass = false;
    buffer->view_count = 1;
    if (device->instance->settings.render_passes && !buffer->suspended)
        region_end_pass(device, buffer);
}

static struct device *begin_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                        VkSubpassContents contents)
{
    struct device *device = device_from(handle);
    struct pass pass = {
        .handle = info->renderPass,
        .extent = info->renderArea.extent,
        .view_count = views_of(device, info->renderPass),
        .formats = formats_of(&device->timing->pass_formats, HANDLE_BITS(info->renderPass)),
        .only_secondaries = contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS,
    };

    begin_pass(device, handle, pass);
    return device;
}

static struct device *begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    struct device *device = device_from(handle);
    struct pass pass = {
        .extent = info->renderArea.extent,
        .view_count = most_views(1, info->viewMask),
        .only_secondaries = info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT,
        .resumes = info->flags & VK_RENDERING_RESUMING_BIT,
        .suspends = info->flags & VK_RENDERING_SUSPENDING_BIT,
    };

    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        pass.formats = add_attachment(device, pass.formats, &info->pColorAttachments[i]);
    pass.formats = add_attachment(device, pass.formats, info->pDepthAttachment);
    begin_pass(device, handle, pass);
    return device;
}

static struct device *next_subpass(VkCommandBuffer handle, VkSubpassContents contents)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    runs_end_subpass(device, buffer);
    if (buffer)
        buffer->only_secondaries = contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS;
    return device;
}

void qprof_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                              VkSubpassContents contents)
{
    begin_render_pass(handle, info, contents)->vk.CmdBeginRenderPass(handle, info, contents);
}

void qprof_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                               const VkSubpassBeginInfo *subpass)
{
    begin_render_pass(handle, info, subpass->contents)
        ->vk.CmdBeginRenderPass2(handle, info, subpass);
}

void qprof_CmdBeginRenderPass2KHR(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                  const VkSubpassBeginInfo *subpass)
{
    begin_render_pass(handle, info, subpass->contents)
        ->vk.CmdBeginRenderPass2KHR(handle, info, subpass);
}

void qprof_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    begin_rendering(handle, info)->vk.CmdBeginRendering(handle, info);
}

void qprof_CmdBeginRenderingKHR(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    begin_rendering(handle, info)->vk.CmdBeginRenderingKHR(handle, info);
}

void qprof_CmdNextSubpass(VkCommandBuffer handle, VkSubpassContents contents)
{
    next_subpass(handle, contents)->vk.CmdNextSubpass(handle, contents);
}

void qprof_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                           const VkSubpassEndInfo *end)
{
    next_subpass(handle, begin->contents)->vk.CmdNextSubpass2(handle, begin, end);
}

void qprof_CmdNextSubpass2KHR(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                              const VkSubpassEndInfo *end)
{
    next_subpass(handle, begin->contents)->vk.CmdNextSubpass2KHR(handle, begin, end);
}

#define END_PASS(name)                                                                             \
    void qprof_##name(VkCommandBuffer handle)                                                      \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        struct command_buffer *buffer = command_buffer_from(device, handle);                       \
        runs_end_subpass(device, buffer);                                                          \
        device->vk.name(handle);                                                                   \
        end_pass(device, buffer);                                                                  \
    }
END_PASS(CmdEndRenderPass)
END_PASS(CmdEndRendering)
END_PASS(CmdEndRenderingKHR)

#define END_PASS_2(name, info_type)                                                                \
    void qprof_##name(VkCommandBuffer handle, const info_type *info)                               \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        struct command_buffer *buffer = command_buffer_from(device, handle);                       \
        runs_end_subpass(device, buffer);                                                          \
        device->vk.name(handle, info);                                                             \
        end_pass(device, buffer);                                                                  \
    }
END_PASS_2(CmdEndRenderPass2, VkSubpassEndInfo)
END_PASS_2(CmdEndRenderPass2KHR, VkSubpassEndInfo)
END_PASS_2(CmdEndRendering2EXT, VkRenderingEndInfoEXT)
END_PASS_2(CmdEndRendering2KHR, VkRenderingEndInfoEXT)
