/* Draws, and the binding of pipelines. A frame has many thousands, so these do next to nothing. */
#include "gpu_timing/run.h"

void qprof_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer && point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        buffer->runs.bound[SB_RUN_DRAWS] = HANDLE_BITS(pipeline);
    else if (buffer && point == VK_PIPELINE_BIND_POINT_COMPUTE)
        buffer->runs.bound[SB_RUN_DISPATCHES] = HANDLE_BITS(pipeline);
    else if (buffer && point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        buffer->runs.bound[SB_RUN_RAYS] = HANDLE_BITS(pipeline);
    device->vk.CmdBindPipeline(handle, point, pipeline);
}

static struct device *note_push(VkCommandBuffer handle, uint32_t offset, uint32_t size,
                                const void *values)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    if (buffer)
        buffer->runs.pushed = habits_digest(buffer->runs.pushed, offset, size, values);
    return device;
}

void qprof_CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout,
                            VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                            const void *values)
{
    note_push(handle, offset, size, values)
        ->vk.CmdPushConstants(handle, layout, stages, offset, size, values);
}

void qprof_CmdPushConstants2(VkCommandBuffer handle, const VkPushConstantsInfoKHR *info)
{
    note_push(handle, info->offset, info->size, info->pValues)->vk.CmdPushConstants2(handle, info);
}

void qprof_CmdPushConstants2KHR(VkCommandBuffer handle, const VkPushConstantsInfoKHR *info)
{
    note_push(handle, info->offset, info->size, info->pValues)
        ->vk.CmdPushConstants2KHR(handle, info);
}

void qprof_CmdPushDataEXT(VkCommandBuffer handle, const VkPushDataInfoEXT *info)
{
    note_push(handle, info->offset, (uint32_t)info->data.size, info->data.address)
        ->vk.CmdPushDataEXT(handle, info);
}

/* Draws go by their fragment shader, or without one by their vertex or mesh shader. */
static void bind_shader(struct runs *runs, VkShaderStageFlagBits stage, uint64_t shader)
{
    if (stage == VK_SHADER_STAGE_COMPUTE_BIT) {
        runs->bound[SB_RUN_DISPATCHES] = shader;
        return;
    }
    if (stage == VK_SHADER_STAGE_FRAGMENT_BIT)
        runs->fragment_shader = shader;
    else if (shader && stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_MESH_BIT_EXT))
        runs->vertex_shader = shader;
    runs->bound[SB_RUN_DRAWS] = runs->fragment_shader ? runs->fragment_shader : runs->vertex_shader;
}

void qprof_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                             const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct device *device = device_from(handle);
    struct command_buffer *buffer = command_buffer_from(device, handle);

    for (uint32_t i = 0; buffer && i < count; i++)
        bind_shader(&buffer->runs, stages[i], shaders ? HANDLE_BITS(shaders[i]) : 0);
    device->vk.CmdBindShadersEXT(handle, count, stages, shaders);
}

#define DRAW(name, parameters, arguments, draws, vertices)                                         \
    void qprof_##name parameters                                                                   \
    {                                                                                              \
        struct device *device = device_from(handle);                                               \
        struct command_buffer *commands = command_buffer_from(device, handle);                     \
                                                                                                   \
        if (commands)                                                                              \
            runs_count(device, commands, SB_RUN_DRAWS, (struct sb_count){draws, vertices});        \
        device->vk.name arguments;                                                                 \
    }

DRAW(CmdDraw,
     (VkCommandBuffer handle, uint32_t count, uint32_t instances, uint32_t first,
      uint32_t first_instance),
     (handle, count, instances, first, first_instance), 1, ((uint64_t)count * instances))
DRAW(CmdDrawIndexed,
     (VkCommandBuffer handle, uint32_t count, uint32_t instances, uint32_t first, int32_t offset,
      uint32_t first_instance),
     (handle, count, instances, first, offset, first_instance), 1, ((uint64_t)count * instances))
DRAW(CmdDrawMultiEXT,
     (VkCommandBuffer handle, uint32_t count, const VkMultiDrawInfoEXT *draws, uint32_t instances,
      uint32_t first_instance, uint32_t stride),
     (handle, count, draws, instances, first_instance, stride), count, 0)
DRAW(CmdDrawMultiIndexedEXT,
     (VkCommandBuffer handle, uint32_t count, const VkMultiDrawIndexedInfoEXT *draws,
      uint32_t instances, uint32_t first_instance, uint32_t stride, const int32_t *offset),
     (handle, count, draws, instances, first_instance, stride, offset), count, 0)
DRAW(CmdDrawMeshTasksEXT, (VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z),
     (handle, x, y, z), 1, 0)
DRAW(CmdDrawIndirectByteCountEXT,
     (VkCommandBuffer handle, uint32_t instances, uint32_t first_instance, VkBuffer buffer,
      VkDeviceSize offset, uint32_t counter_offset, uint32_t stride),
     (handle, instances, first_instance, buffer, offset, counter_offset, stride), 1, 0)

#define DRAW_INDIRECT(name)                                                                        \
    DRAW(name,                                                                                     \
         (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, uint32_t count,            \
          uint32_t stride),                                                                        \
         (handle, buffer, offset, count, stride), 1, 0)

DRAW_INDIRECT(CmdDrawIndirect)
DRAW_INDIRECT(CmdDrawIndexedIndirect)
DRAW_INDIRECT(CmdDrawMeshTasksIndirectEXT)

#define DRAW_INDIRECT_COUNT(name)                                                                  \
    DRAW(name,                                                                                     \
         (VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkBuffer counts,           \
          VkDeviceSize count_offset, uint32_t most, uint32_t stride),                              \
         (handle, buffer, offset, counts, count_offset, most, stride), 1, 0)

DRAW_INDIRECT_COUNT(CmdDrawIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawIndirectCountKHR)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCount)
DRAW_INDIRECT_COUNT(CmdDrawIndexedIndirectCountKHR)
DRAW_INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountEXT)
