/* GPU work with no labels and no window. */
#include <string.h>

#include "common/gpu.h"

#define ROUNDS 60
#define LOADING_ROUND 40
#define SIZE 1024
#define LOADED_BYTES (8 * SIZE * SIZE)
#define LOADED_TIMES 200
#define HUGE_BYTES (128u << 20)

static const uint32_t compute_code[] = {
#include "empty.comp.inc"
};

static const uint32_t ray_code[] = {
#include "empty.rgen.inc"
};

static const uint32_t vertex_code[] = {
#include "point.vert.inc"
};

static struct gpu gpu;

struct image {
    VkImage handle;
    VkDeviceMemory memory;
};

static void run(VkCommandBuffer commands)
{
    CHECK(vkEndCommandBuffer(commands));
    gpu_submit(&gpu.queues[0], commands, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(gpu.queues[0].handle));
}

static void barrier(VkCommandBuffer commands, const VkImageMemoryBarrier *image)
{
    const VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, NULL, !!image, image);
}

static struct image make_image(VkCommandBuffer commands, VkFormat format)
{
    const VkImageCreateInfo info = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {SIZE, SIZE, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    VkMemoryRequirements requirements;
    struct image image;

    CHECK(vkCreateImage(gpu.device, &info, NULL, &image.handle));
    vkGetImageMemoryRequirements(gpu.device, image.handle, &requirements);
    image.memory = gpu_memory(&gpu, requirements);
    CHECK(vkBindImageMemory(gpu.device, image.handle, image.memory, 0));
    barrier(commands, &(VkImageMemoryBarrier){
                          VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                          .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                          .image = image.handle,
                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
                      });
    return image;
}

static void destroy_image(struct image image)
{
    vkDestroyImage(gpu.device, image.handle, NULL);
    vkFreeMemory(gpu.device, image.memory, NULL);
}

static const VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                        .imageExtent = {SIZE, SIZE, 1}};

static void upload(VkCommandBuffer commands, VkBuffer buffer, struct image image)
{
    vkCmdCopyBufferToImage(commands, buffer, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &whole);
    barrier(commands, NULL);
}

static void copies(void)
{
    VkDeviceMemory memory;

    gpu_init(&gpu, NULL);

    VkBuffer buffer = gpu_buffer(&gpu, LOADED_BYTES, &memory);
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);
    struct image colour = make_image(commands, VK_FORMAT_R16G16B16A16_SFLOAT);
    struct image other = make_image(commands, VK_FORMAT_R16G16B16A16_SFLOAT);
    struct image compressed = make_image(commands, VK_FORMAT_BC1_RGB_UNORM_BLOCK);

    vkCmdCopyBuffer(commands, buffer, buffer, 1, &(VkBufferCopy){0, 2 << 20, 2 << 20});
    barrier(commands, NULL);
    upload(commands, buffer, colour);
    upload(commands, buffer, compressed);
    vkCmdCopyImage(commands, colour.handle, VK_IMAGE_LAYOUT_GENERAL, other.handle,
                   VK_IMAGE_LAYOUT_GENERAL, 1,
                   &(VkImageCopy){whole.imageSubresource, .dstSubresource = whole.imageSubresource,
                                  .extent = whole.imageExtent});
    barrier(commands, NULL);
    vkCmdCopyImageToBuffer(commands, other.handle, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &whole);
    barrier(commands, NULL);
    vkCmdCopyBuffer(commands, buffer, buffer, 1, &(VkBufferCopy){0, 64, 64});
    run(commands);

    destroy_image(colour);
    destroy_image(other);
    destroy_image(compressed);
    vkDestroyBuffer(gpu.device, buffer, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    gpu_finish(&gpu);
}

/* Each batch's pass leaves lavapipe a framebuffer, with which it takes timestamps late. */
static void huge_copies(void)
{
    VkPhysicalDeviceVulkan13Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = VK_TRUE};
    VkDeviceMemory memory;

    gpu_init(&gpu, &(struct gpu_options){.device_next = &features});

    VkBuffer buffer = gpu_buffer(&gpu, 2 * (VkDeviceSize)HUGE_BYTES, &memory);
    for (int i = 0; i < 3; i++) {
        VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);

        barrier(commands, NULL);
        vkCmdCopyBuffer(commands, buffer, buffer, 1, &(VkBufferCopy){0, HUGE_BYTES, HUGE_BYTES});
        vkCmdBeginRendering(commands,
                            &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO,
                                               .renderArea.extent = {32, 16}, .layerCount = 1});
        vkCmdEndRendering(commands);
        run(commands);
    }
    vkDestroyBuffer(gpu.device, buffer, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    gpu_finish(&gpu);
}

/* One round of a loop makes an image, and fills it many times over. */
static void loading(void)
{
    VkDeviceMemory memory;
    struct image image = {0};

    gpu_init(&gpu, NULL);

    VkBuffer buffer = gpu_buffer(&gpu, LOADED_BYTES, &memory);
    for (int round = 0; round < ROUNDS; round++) {
        VkCommandBuffer commands =
            gpu_begin(&gpu.queues[0], VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);

        sleep_ms(10);
        if (round == LOADING_ROUND)
            image = make_image(commands, VK_FORMAT_R16G16B16A16_SFLOAT);
        for (int i = 0; round == LOADING_ROUND && i < LOADED_TIMES; i++)
            upload(commands, buffer, image);
        gpu_work(&gpu.queues[0], commands, 1);
        run(commands);
    }
    destroy_image(image);
    vkDestroyBuffer(gpu.device, buffer, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    gpu_finish(&gpu);
}

static void shader_objects(void)
{
    VkPhysicalDeviceShaderObjectFeaturesEXT feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, .shaderObject = VK_TRUE};
    const VkShaderCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = sizeof(compute_code),
        .pCode = compute_code,
        .pName = "main",
    };
    VkShaderCreateInfoEXT infos[10];
    VkShaderEXT shaders[COUNT(infos)];

    gpu_init(&gpu, &(struct gpu_options){.device_extensions = NAMES("VK_EXT_shader_object"),
                                         .device_next = &feature});

    PFN_vkCreateShadersEXT create = (void *)vkGetDeviceProcAddr(gpu.device, "vkCreateShadersEXT");
    PFN_vkCmdBindShadersEXT bind = (void *)vkGetDeviceProcAddr(gpu.device, "vkCmdBindShadersEXT");
    PFN_vkDestroyShaderEXT destroy = (void *)vkGetDeviceProcAddr(gpu.device, "vkDestroyShaderEXT");
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);

    for (size_t i = 0; i < COUNT(infos); i++)
        infos[i] = info;
    CHECK(create(gpu.device, COUNT(infos), infos, NULL, shaders));
    for (size_t i = 0; i < COUNT(infos); i++) {
        bind(commands, 1, &info.stage, &shaders[i]);
        vkCmdDispatch(commands, 3, 1, 1);
    }
    run(commands);
    for (size_t i = 0; i < COUNT(infos); i++)
        destroy(gpu.device, shaders[i], NULL);
    gpu_finish(&gpu);
}

static VkPipeline make_vertex_pipeline(VkPipelineLayout layout)
{
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_VERTEX_BIT, .pName = "main"};
    const VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineRasterizationStateCreateInfo raster = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE, .lineWidth = 1};
    const VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 1,
        .pStages = &stage,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pRasterizationState = &raster,
        .layout = layout,
    };
    VkPipeline pipeline;

    CHECK(vkCreateShaderModule(
        gpu.device,
        &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                    sizeof(vertex_code), vertex_code},
        NULL, &stage.module));
    CHECK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu.device, stage.module, NULL);
    return pipeline;
}

/* Twice, a pass in two parts with two pipelines each. */
static void suspended(void)
{
    VkPhysicalDeviceVulkan13Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = VK_TRUE};
    VkRenderingInfo pass = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {32, 16},
                            .layerCount = 1};
    VkPipelineLayout layout;
    VkPipeline pipelines[4];

    gpu_init(&gpu, &(struct gpu_options){.device_next = &features});
    CHECK(vkCreatePipelineLayout(
        gpu.device, &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO},
        NULL, &layout));
    for (size_t i = 0; i < COUNT(pipelines); i++)
        pipelines[i] = make_vertex_pipeline(layout);

    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);
    for (size_t part = 0; part < 4; part++) {
        pass.flags = part % 2 ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT;
        vkCmdBeginRendering(commands, &pass);
        for (size_t i = 0; i < 2; i++) {
            vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                              pipelines[part % 2 * 2 + i]);
            vkCmdDraw(commands, 3, 1, 0, 0);
        }
        vkCmdEndRendering(commands);
    }
    run(commands);
    for (size_t i = 0; i < COUNT(pipelines); i++)
        vkDestroyPipeline(gpu.device, pipelines[i], NULL);
    vkDestroyPipelineLayout(gpu.device, layout, NULL);
    gpu_finish(&gpu);
}

static void push(VkCommandBuffer commands, VkPipelineLayout layout, const char *function,
                 uint32_t value)
{
    void *address = (void *)vkGetDeviceProcAddr(gpu.device, function);

    if (strstr(function, "Data"))
        ((PFN_vkCmdPushDataEXT)address)(commands,
                                        &(VkPushDataInfoEXT){VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT,
                                                             .data = {&value, sizeof(value)}});
    else
        ((PFN_vkCmdPushConstants2)address)(
            commands, &(VkPushConstantsInfo){VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO, NULL, layout,
                                             VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(value), &value});
}

/* Each round has a pass with 21 changes of pipeline. In rounds 20, 40 and 60, another command
 * pushes a constant before the last. */
static void pushes(void)
{
    static const char *const functions[] = {"vkCmdPushConstants2", "vkCmdPushConstants2KHR",
                                            "vkCmdPushDataEXT"};
    VkPhysicalDeviceDescriptorHeapFeaturesEXT heap = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT, .descriptorHeap = VK_TRUE};
    VkPhysicalDeviceVulkan13Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &heap, .dynamicRendering = VK_TRUE};
    const VkPushConstantRange range = {VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(uint32_t)};
    VkPipelineLayout layout;
    VkPipeline pipelines[3];

    gpu_init(&gpu, &(struct gpu_options){.api_version = VK_API_VERSION_1_4,
                                         .device_extensions =
                                             NAMES("VK_KHR_maintenance6", "VK_EXT_descriptor_heap"),
                                         .device_next = &features});
    CHECK(vkCreatePipelineLayout(
        gpu.device,
        &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .pushConstantRangeCount = 1, .pPushConstantRanges = &range},
        NULL, &layout));
    for (size_t i = 0; i < COUNT(pipelines); i++)
        pipelines[i] = make_vertex_pipeline(layout);

    for (uint32_t round = 0; round <= 60; round++) {
        VkCommandBuffer commands =
            gpu_begin(&gpu.queues[0], VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);

        vkCmdBeginRendering(commands,
                            &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO,
                                               .renderArea.extent = {32, 16}, .layerCount = 1});
        for (int i = 0; i <= 20; i++) {
            if (i == 20 && round && round % 20 == 0)
                push(commands, layout, functions[round / 20 - 1], round);
            vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                              pipelines[i == 20 ? 2 : i % 2]);
            vkCmdDraw(commands, 3, 1, 0, 0);
        }
        vkCmdEndRendering(commands);
        run(commands);
        sleep_ms(10);
    }
    for (size_t i = 0; i < COUNT(pipelines); i++)
        vkDestroyPipeline(gpu.device, pipelines[i], NULL);
    vkDestroyPipelineLayout(gpu.device, layout, NULL);
    gpu_finish(&gpu);
}

static VkPipeline make_ray_pipeline(VkPipelineLayout layout)
{
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                                             .pName = "main"};
    const VkRayTracingShaderGroupCreateInfoKHR group = {
        VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        .closestHitShader = VK_SHADER_UNUSED_KHR,
        .anyHitShader = VK_SHADER_UNUSED_KHR,
        .intersectionShader = VK_SHADER_UNUSED_KHR,
    };
    const VkRayTracingPipelineCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .stageCount = 1,
        .pStages = &stage,
        .groupCount = 1,
        .pGroups = &group,
        .layout = layout,
    };
    VkPipeline pipeline;

    CHECK(vkCreateShaderModule(
        gpu.device,
        &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                    sizeof(ray_code), ray_code},
        NULL, &stage.module));
    CHECK(vkCreateRayTracingPipelinesKHR(gpu.device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL,
                                         &pipeline));
    vkDestroyShaderModule(gpu.device, stage.module, NULL);
    return pipeline;
}

/* lavapipe's handles have 32 bytes. */
static VkStridedDeviceAddressRegionKHR make_table(VkPipeline pipeline, VkBuffer *buffer,
                                                  VkDeviceMemory *memory)
{
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 32,
                                     .usage = VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                              VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    void *data;

    CHECK(vkCreateBuffer(gpu.device, &info, NULL, buffer));
    CHECK(vkAllocateMemory(
        gpu.device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, 4096},
        NULL, memory));
    CHECK(vkBindBufferMemory(gpu.device, *buffer, *memory, 0));
    CHECK(vkMapMemory(gpu.device, *memory, 0, VK_WHOLE_SIZE, 0, &data));
    CHECK(vkGetRayTracingShaderGroupHandlesKHR(gpu.device, pipeline, 0, 1, info.size, data));
    return (VkStridedDeviceAddressRegionKHR){
        vkGetBufferDeviceAddress(
            gpu.device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                                     NULL, *buffer}),
        info.size, info.size};
}

static void rays(void)
{
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
        .rayTracingPipeline = VK_TRUE};
    VkPhysicalDeviceVulkan12Features core = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             &feature, .bufferDeviceAddress = VK_TRUE};
    const VkStridedDeviceAddressRegionKHR none = {0};
    VkPipelineLayout layout;
    VkDeviceMemory memory;
    VkBuffer buffer;

    gpu_init(&gpu,
             &(struct gpu_options){.device_extensions = NAMES("VK_KHR_ray_tracing_pipeline",
                                                              "VK_KHR_acceleration_structure",
                                                              "VK_KHR_deferred_host_operations"),
                                   .device_next = &core});
    CHECK(vkCreatePipelineLayout(
        gpu.device, &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO},
        NULL, &layout));

    VkPipeline pipeline = make_ray_pipeline(layout);
    VkStridedDeviceAddressRegionKHR table = make_table(pipeline, &buffer, &memory);
    VkCommandBuffer commands = gpu_begin(&gpu.queues[0], 0);

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    for (int i = 0; i < 2; i++)
        vkCmdTraceRaysKHR(commands, &table, &none, &none, &none, 16, 8, 1);
    run(commands);

    vkDestroyPipeline(gpu.device, pipeline, NULL);
    vkDestroyPipelineLayout(gpu.device, layout, NULL);
    vkDestroyBuffer(gpu.device, buffer, NULL);
    vkFreeMemory(gpu.device, memory, NULL);
    gpu_finish(&gpu);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"copies", copies},       {"loading", loading},         {"shader-objects", shader_objects},
        {"suspended", suspended}, {"huge-copies", huge_copies}, {"rays", rays},
        {"pushes", pushes}};

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
