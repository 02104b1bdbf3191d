/* The commands outside a render pass that take GPU time. Each shows that its buffer resumes no
 * suspended pass, which is when the labels before it can have their timestamps. */
#include "gpu_timing/mark.h"
#include "gpu_timing/run.h"
#include "util/format.h"

/* Smaller copies are only counted. */
#define LARGE_BYTES (1 << 20)
#define LARGE_TEXELS (1 << 18)

/* `note` may use `device` and `commands`. */
#define ACTION(name, parameters, arguments, note)                                                  \
    void qprof_##name parameters                                                                   \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        struct command_buffer *commands = command_buffer_from(device, handle);                     \
                                                                                                   \
        if (commands) {                                                                            \
            marks_before_action(device, commands);                                                 \
            note;                                                                                  \
        }                                                                                          \
        device->vk.name arguments;                                                                 \
    }

#define ACTION_2(name, info_type, note)                                                            \
    ACTION(name##2, (VkCommandBuffer handle, const info_type *info), (handle, info), note)         \
    ACTION(name##2KHR, (VkCommandBuffer handle, const info_type *info), (handle, info), note)

static uint64_t volume(VkExtent3D extent)
{
    return (uint64_t)extent.width * extent.height * extent.depth;
}

static uint64_t distance(int64_t a, int64_t b)
{
    return (uint64_t)(a < b ? b - a : a - b);
}

static uint64_t volume_between(const VkOffset3D corners[2])
{
    return distance(corners[0].x, corners[1].x) * distance(corners[0].y, corners[1].y) *
           distance(corners[0].z, corners[1].z);
}

/* Only the image knows how many layers remain. */
static uint64_t layers(VkImageSubresourceLayers subresource)
{
    return subresource.layerCount == VK_REMAINING_ARRAY_LAYERS ? 1 : subresource.layerCount;
}

static void add_copy(struct device *device, struct command_buffer *buffer, enum sb_run_kind kind,
                     uint64_t size)
{
    enum sb_amount amount = kind == SB_RUN_BUFFER_COPIES ? SB_BYTES_COPIED
                            : kind == SB_RUN_UPLOADS     ? SB_BYTES_UPLOADED
                                                         : SB_TEXELS_COPIED;

    buffer->runs.work.amounts[amount] += size;
    if (size >= (amount == SB_TEXELS_COPIED ? LARGE_TEXELS : LARGE_BYTES))
        runs_add(device, buffer, kind);
    else if (buffer->runs.kind != kind)
        runs_break(device, buffer);
}

static void add_dispatch(struct device *device, struct command_buffer *buffer, VkExtent3D groups)
{
    runs_count(device, buffer, SB_RUN_DISPATCHES, (struct sb_count){1, volume(groups)});
}

static void add_rays(struct device *device, struct command_buffer *buffer, VkExtent3D rays)
{
    runs_count(device, buffer, SB_RUN_RAYS, (struct sb_count){1, volume(rays)});
}

/* An upload tells its format only through its image. */
VkResult qprof_CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkImage *image)
{
    struct device *device = device_from(handle);
    VkResult result = device->vk.CreateImage(handle, info, allocator, image);

    if (result == VK_SUCCESS && info->usage & VK_IMAGE_USAGE_TRANSFER_DST_BIT)
        handle_map_set(&device->timing->image_formats, HANDLE_BITS(*image), info->format);
    return result;
}

void qprof_DestroyImage(VkDevice handle, VkImage image, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_from(handle);

    handle_map_remove(&device->timing->image_formats, HANDLE_BITS(image));
    device->vk.DestroyImage(handle, image, allocator);
}

static VkFormat format_of(struct device *device, VkImage image)
{
    _Atomic uint64_t *format = handle_map_find(&device->timing->image_formats, HANDLE_BITS(image));

    return format ? (VkFormat)*format : VK_FORMAT_UNDEFINED;
}

#define UPLOAD_SIZE(region)                                                                        \
    (format_copy_bytes(format, (region).imageSubresource.aspectMask, (region).imageExtent) *       \
     layers((region).imageSubresource))
#define BUFFER_SIZE(region) (region).size
#define BUFFER_IMAGE_SIZE(region) (volume((region).imageExtent) * layers((region).imageSubresource))
#define IMAGE_SIZE(region) (volume((region).extent) * layers((region).dstSubresource))
#define BLIT_SIZE(region) (volume_between((region).dstOffsets) * layers((region).dstSubresource))

#define COPY(kind, size_of, count, regions)                                                        \
    uint64_t total = 0;                                                                            \
    for (uint32_t i = 0; i < (count); i++)                                                         \
        total += size_of((regions)[i]);                                                            \
    add_copy(device, commands, kind, total)
#define COPY_2(kind, size_of) COPY(kind, size_of, info->regionCount, info->pRegions)
#define UPLOAD(image, count, regions)                                                              \
    VkFormat format = format_of(device, image);                                                    \
    COPY(SB_RUN_UPLOADS, UPLOAD_SIZE, count, regions)
#define BREAK_RUN runs_break(device, commands)
#define STAY_IN_RUN (void)0

ACTION_2(CmdBlitImage, VkBlitImageInfo2, COPY_2(SB_RUN_IMAGE_COPIES, BLIT_SIZE))
ACTION_2(CmdCopyBuffer, VkCopyBufferInfo2, COPY_2(SB_RUN_BUFFER_COPIES, BUFFER_SIZE))
ACTION_2(CmdCopyBufferToImage, VkCopyBufferToImageInfo2,
         UPLOAD(info->dstImage, info->regionCount, info->pRegions))
ACTION_2(CmdCopyImage, VkCopyImageInfo2, COPY_2(SB_RUN_IMAGE_COPIES, IMAGE_SIZE))
ACTION_2(CmdCopyImageToBuffer, VkCopyImageToBufferInfo2,
         COPY_2(SB_RUN_READBACKS, BUFFER_IMAGE_SIZE))
ACTION_2(CmdPipelineBarrier, VkDependencyInfo, STAY_IN_RUN)
ACTION_2(CmdResolveImage, VkResolveImageInfo2, COPY_2(SB_RUN_IMAGE_COPIES, IMAGE_SIZE))

ACTION(CmdBlitImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageBlit *regions, VkFilter filter),
       (handle, from, from_layout, to, to_layout, count, regions, filter),
       COPY(SB_RUN_IMAGE_COPIES, BLIT_SIZE, count, regions))
ACTION(CmdCopyBuffer,
       (VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t count,
        const VkBufferCopy *regions),
       (handle, from, to, count, regions), COPY(SB_RUN_BUFFER_COPIES, BUFFER_SIZE, count, regions))
ACTION(CmdCopyBufferToImage,
       (VkCommandBuffer handle, VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count,
        const VkBufferImageCopy *regions),
       (handle, from, to, layout, count, regions), UPLOAD(to, count, regions))
ACTION(CmdCopyImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions),
       (handle, from, from_layout, to, to_layout, count, regions),
       COPY(SB_RUN_IMAGE_COPIES, IMAGE_SIZE, count, regions))
ACTION(CmdCopyImageToBuffer,
       (VkCommandBuffer handle, VkImage from, VkImageLayout layout, VkBuffer to, uint32_t count,
        const VkBufferImageCopy *regions),
       (handle, from, layout, to, count, regions),
       COPY(SB_RUN_READBACKS, BUFFER_IMAGE_SIZE, count, regions))
ACTION(CmdPipelineBarrier,
       (VkCommandBuffer handle, VkPipelineStageFlags before, VkPipelineStageFlags after,
        VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier *barriers,
        uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
        const VkImageMemoryBarrier *images),
       (handle, before, after, flags, count, barriers, buffer_count, buffers, image_count, images),
       STAY_IN_RUN)
ACTION(CmdResolveImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageResolve *regions),
       (handle, from, from_layout, to, to_layout, count, regions),
       COPY(SB_RUN_IMAGE_COPIES, IMAGE_SIZE, count, regions))

ACTION(CmdClearColorImage,
       (VkCommandBuffer handle, VkImage image, VkImageLayout layout, const VkClearColorValue *value,
        uint32_t count, const VkImageSubresourceRange *ranges),
       (handle, image, layout, value, count, ranges), BREAK_RUN)
ACTION(CmdClearDepthStencilImage,
       (VkCommandBuffer handle, VkImage image, VkImageLayout layout,
        const VkClearDepthStencilValue *value, uint32_t count,
        const VkImageSubresourceRange *ranges),
       (handle, image, layout, value, count, ranges), BREAK_RUN)
ACTION(CmdFillBuffer,
       (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
        uint32_t value),
       (handle, buffer, offset, size, value), BREAK_RUN)
ACTION(CmdUpdateBuffer,
       (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
        const void *data),
       (handle, buffer, offset, size, data), add_copy(device, commands, SB_RUN_BUFFER_COPIES, size))

#define DISPATCH_BASE(name)                                                                        \
    ACTION(name,                                                                                   \
           (VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, \
            uint32_t y, uint32_t z),                                                               \
           (handle, base_x, base_y, base_z, x, y, z),                                              \
           add_dispatch(device, commands, (VkExtent3D){x, y, z}))

DISPATCH_BASE(CmdDispatchBase)
DISPATCH_BASE(CmdDispatchBaseKHR)
ACTION(CmdDispatch, (VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z), (handle, x, y, z),
       add_dispatch(device, commands, (VkExtent3D){x, y, z}))
ACTION(CmdDispatchIndirect, (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset),
       (handle, buffer, offset), add_dispatch(device, commands, (VkExtent3D){0}))

ACTION(CmdBuildAccelerationStructuresKHR,
       (VkCommandBuffer handle, uint32_t count,
        const VkAccelerationStructureBuildGeometryInfoKHR *infos,
        const VkAccelerationStructureBuildRangeInfoKHR *const *ranges),
       (handle, count, infos, ranges), runs_add(device, commands, SB_RUN_BUILDS))
ACTION(CmdCopyAccelerationStructureKHR,
       (VkCommandBuffer handle, const VkCopyAccelerationStructureInfoKHR *info), (handle, info),
       runs_add(device, commands, SB_RUN_BUILDS))

typedef const VkStridedDeviceAddressRegionKHR *shader_table;

ACTION(CmdTraceRaysKHR,
       (VkCommandBuffer handle, shader_table rays, shader_table misses, shader_table hits,
        shader_table callables, uint32_t width, uint32_t height, uint32_t depth),
       (handle, rays, misses, hits, callables, width, height, depth),
       add_rays(device, commands, (VkExtent3D){width, height, depth}))
ACTION(CmdTraceRaysIndirectKHR,
       (VkCommandBuffer handle, shader_table rays, shader_table misses, shader_table hits,
        shader_table callables, VkDeviceAddress size),
       (handle, rays, misses, hits, callables, size), add_rays(device, commands, (VkExtent3D){0}))
ACTION(CmdTraceRaysIndirect2KHR, (VkCommandBuffer handle, VkDeviceAddress command),
       (handle, command), add_rays(device, commands, (VkExtent3D){0}))
