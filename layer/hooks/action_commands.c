/* The commands outside a render pass that take GPU time. Each shows that its buffer resumes no
 * suspended pass, which is when the labels before it can have their timestamps. */
#include "gpu_timing/mark.h"

#define ACTION(name, parameters, arguments)                                                        \
    void qprof_##name parameters                                                                   \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
                                                                                                   \
        if (device->can_suspend_passes)                                                            \
            marks_before_action(device, command_buffer_from(device, handle));                      \
        device->vk.name arguments;                                                                 \
    }

#define ACTION_2(name, info_type)                                                                  \
    ACTION(name##2, (VkCommandBuffer handle, const info_type *info), (handle, info))               \
    ACTION(name##2KHR, (VkCommandBuffer handle, const info_type *info), (handle, info))

ACTION_2(CmdBlitImage, VkBlitImageInfo2)
ACTION_2(CmdCopyBuffer, VkCopyBufferInfo2)
ACTION_2(CmdCopyBufferToImage, VkCopyBufferToImageInfo2)
ACTION_2(CmdCopyImage, VkCopyImageInfo2)
ACTION_2(CmdCopyImageToBuffer, VkCopyImageToBufferInfo2)
ACTION_2(CmdPipelineBarrier, VkDependencyInfo)
ACTION_2(CmdResolveImage, VkResolveImageInfo2)

ACTION(CmdBlitImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageBlit *regions, VkFilter filter),
       (handle, from, from_layout, to, to_layout, count, regions, filter))
ACTION(CmdCopyBuffer,
       (VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t count,
        const VkBufferCopy *regions),
       (handle, from, to, count, regions))
ACTION(CmdCopyBufferToImage,
       (VkCommandBuffer handle, VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count,
        const VkBufferImageCopy *regions),
       (handle, from, to, layout, count, regions))
ACTION(CmdCopyImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions),
       (handle, from, from_layout, to, to_layout, count, regions))
ACTION(CmdCopyImageToBuffer,
       (VkCommandBuffer handle, VkImage from, VkImageLayout layout, VkBuffer to, uint32_t count,
        const VkBufferImageCopy *regions),
       (handle, from, layout, to, count, regions))
ACTION(CmdPipelineBarrier,
       (VkCommandBuffer handle, VkPipelineStageFlags before, VkPipelineStageFlags after,
        VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier *barriers,
        uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
        const VkImageMemoryBarrier *images),
       (handle, before, after, flags, count, barriers, buffer_count, buffers, image_count, images))
ACTION(CmdResolveImage,
       (VkCommandBuffer handle, VkImage from, VkImageLayout from_layout, VkImage to,
        VkImageLayout to_layout, uint32_t count, const VkImageResolve *regions),
       (handle, from, from_layout, to, to_layout, count, regions))

ACTION(CmdClearColorImage,
       (VkCommandBuffer handle, VkImage image, VkImageLayout layout, const VkClearColorValue *value,
        uint32_t count, const VkImageSubresourceRange *ranges),
       (handle, image, layout, value, count, ranges))
ACTION(CmdClearDepthStencilImage,
       (VkCommandBuffer handle, VkImage image, VkImageLayout layout,
        const VkClearDepthStencilValue *value, uint32_t count,
        const VkImageSubresourceRange *ranges),
       (handle, image, layout, value, count, ranges))
ACTION(CmdFillBuffer,
       (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
        uint32_t value),
       (handle, buffer, offset, size, value))
ACTION(CmdUpdateBuffer,
       (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
        const void *data),
       (handle, buffer, offset, size, data))

#define DISPATCH_BASE(name)                                                                        \
    ACTION(name,                                                                                   \
           (VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, \
            uint32_t y, uint32_t z),                                                               \
           (handle, base_x, base_y, base_z, x, y, z))

DISPATCH_BASE(CmdDispatchBase)
DISPATCH_BASE(CmdDispatchBaseKHR)
ACTION(CmdDispatch, (VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z), (handle, x, y, z))
ACTION(CmdDispatchIndirect, (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset),
       (handle, buffer, offset))

ACTION(CmdBuildAccelerationStructuresKHR,
       (VkCommandBuffer handle, uint32_t count,
        const VkAccelerationStructureBuildGeometryInfoKHR *infos,
        const VkAccelerationStructureBuildRangeInfoKHR *const *ranges),
       (handle, count, infos, ranges))
ACTION(CmdCopyAccelerationStructureKHR,
       (VkCommandBuffer handle, const VkCopyAccelerationStructureInfoKHR *info), (handle, info))

typedef const VkStridedDeviceAddressRegionKHR *shader_table;

ACTION(CmdTraceRaysKHR,
       (VkCommandBuffer handle, shader_table rays, shader_table misses, shader_table hits,
        shader_table callables, uint32_t width, uint32_t height, uint32_t depth),
       (handle, rays, misses, hits, callables, width, height, depth))
ACTION(CmdTraceRaysIndirectKHR,
       (VkCommandBuffer handle, shader_table rays, shader_table misses, shader_table hits,
        shader_table callables, VkDeviceAddress size),
       (handle, rays, misses, hits, callables, size))
ACTION(CmdTraceRaysIndirect2KHR, (VkCommandBuffer handle, VkDeviceAddress command),
       (handle, command))
