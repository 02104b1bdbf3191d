/* Each way to make a pipeline. It prints the hashes that docs/internals/formats.md promises. */
#include "common/debug.h"

#include <inttypes.h>
#include <stdio.h>

static const uint32_t compute_code[] = {
#include "empty.comp.inc"
};
static const uint32_t vertex_code[] = {
#include "point.vert.inc"
};
static const VkShaderModuleCreateInfo compute_source = {
    VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, sizeof(compute_code), compute_code};
static const VkShaderModuleCreateInfo vertex_source = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                       NULL, 0, sizeof(vertex_code), vertex_code};

static struct gpu gpu;
static VkPipelineLayout layout;

static void print_hash(const char *stage, const VkShaderModuleCreateInfo *source)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (size_t i = 0; i < source->codeSize / 4; i++)
        hash = (hash ^ source->pCode[i]) * 0x100000001b3;
    printf("%s %016" PRIx64 "\n", stage, hash);
}

static void start(const char *const *extensions, void *features)
{
    const VkPhysicalDeviceVulkan13Features core = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, features,
        .dynamicRendering = VK_TRUE};

    print_hash("compute", &compute_source);
    print_hash("vertex", &vertex_source);
    gpu_init(&gpu, &(struct gpu_options){.instance_extensions = DEBUG_UTILS,
                                         .device_extensions = extensions,
                                         .device_next = &core});
    CHECK(vkCreatePipelineLayout(
        gpu.device, &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO},
        NULL, &layout));
}

static void finish(void)
{
    vkDestroyPipelineLayout(gpu.device, layout, NULL);
    gpu_finish(&gpu);
}

static VkComputePipelineCreateInfo compute_info(VkShaderModule module, const void *code)
{
    return (VkComputePipelineCreateInfo){
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, code, 0,
                  VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
        .layout = layout,
    };
}

static void make_compute(VkComputePipelineCreateInfo info, const char *name)
{
    VkPipeline pipeline;

    CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    if (name)
        NAME(&gpu, PIPELINE, pipeline, name);
    vkDestroyPipeline(gpu.device, pipeline, NULL);
}

static void sources(void)
{
    VkShaderModuleIdentifierEXT identifier = {VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    VkShaderModule module;

    start(NAMES("VK_EXT_shader_module_identifier"), NULL);
    CHECK(vkCreateShaderModule(gpu.device, &compute_source, NULL, &module));
    vkGetShaderModuleIdentifierEXT(gpu.device, module, &identifier);
    make_compute(compute_info(module, NULL), "tone map");
    vkDestroyShaderModule(gpu.device, module, NULL);

    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT by_identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL,
        identifier.identifierSize, identifier.identifier};
    make_compute(compute_info(VK_NULL_HANDLE, &compute_source), NULL);
    make_compute(compute_info(VK_NULL_HANDLE, &by_identifier), NULL);
    finish();
}

/* The first call has the program's own feedback, and the second makes two pipelines. */
static void feedback(void)
{
    VkPipelineCreationFeedback whole = {0}, stage = {0};
    const VkPipelineCreationFeedbackCreateInfo request = {
        VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, NULL, &whole, 1, &stage};
    VkPipeline pipelines[2];
    VkShaderModule module;

    start(NULL, NULL);
    CHECK(vkCreateShaderModule(gpu.device, &compute_source, NULL, &module));
    NAME(&gpu, SHADER_MODULE, module, "CS_blur");
    VkComputePipelineCreateInfo infos[] = {compute_info(module, NULL), compute_info(module, NULL)};
    VkComputePipelineCreateInfo asking = infos[0];
    asking.pNext = &request;
    make_compute(asking, NULL);
    printf("duration %" PRIu64 "\nflags %u\n", whole.duration, whole.flags);

    CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 2, infos, NULL, pipelines));
    REQUIRE(!infos[0].pNext && !infos[1].pNext);
    NAME(&gpu, PIPELINE, pipelines[1], "second");
    vkDestroyPipeline(gpu.device, pipelines[0], NULL);
    vkDestroyPipeline(gpu.device, pipelines[1], NULL);
    vkDestroyShaderModule(gpu.device, module, NULL);
    finish();
}

static VkPipeline make_graphics(const void *chain, VkPipelineCreateFlags flags, bool with_stage)
{
    const VkPipelineShaderStageCreateInfo stage = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        &vertex_source,
        0,
        VK_SHADER_STAGE_VERTEX_BIT,
        VK_NULL_HANDLE,
        "main"};
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = chain,
        .flags = flags,
        .stageCount = with_stage,
        .pStages = &stage,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .rasterizerDiscardEnable = VK_TRUE, .lineWidth = 1},
        .layout = layout,
    };
    VkPipeline pipeline;

    CHECK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void libraries(void)
{
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, NULL, VK_TRUE};
    const VkGraphicsPipelineLibraryCreateInfoEXT parts = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, NULL,
        VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
            VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT};
    VkPipeline made[4];
    const VkPipelineLibraryCreateInfoKHR link = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                 NULL, 1, &made[0]};

    start(NAMES("VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library"), &feature);
    made[0] = make_graphics(&parts,
                            VK_PIPELINE_CREATE_LIBRARY_BIT_KHR |
                                VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT,
                            true);
    made[1] = make_graphics(&link, 0, false);
    made[2] = make_graphics(&link, VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT, false);
    made[3] = make_graphics(NULL, 0, true);
    for (size_t i = 0; i < COUNT(made); i++)
        vkDestroyPipeline(gpu.device, made[i], NULL);
    finish();
}

/* Spelt out, since Debian 12's headers are older than VK_EXT_shader_object and vkMapMemory2KHR. */
static void newer_than_headers(void)
{
    struct {
        VkStructureType type;
        void *next;
        VkBool32 enabled;
    } feature = {1000482000, NULL, VK_TRUE};
    const struct {
        VkStructureType type;
        const void *next;
        uint32_t flags, stage, next_stage, code_type;
        size_t size;
        const void *code, *name, *unused[5];
    } info = {1000482002,           NULL,         0,     VK_SHADER_STAGE_COMPUTE_BIT, 0, 1,
              sizeof(compute_code), compute_code, "main"};
    uint64_t shader;
    void *data;

    start(NAMES("VK_EXT_shader_object", "VK_KHR_map_memory2"), &feature);
    const struct {
        VkStructureType type;
        const void *next;
        uint32_t flags;
        VkDeviceMemory memory;
        uint64_t offset, size;
    } mapping = {1000271000, NULL, 0, gpu.queues[0].memory, 0, 4096};
    VkResult (*create)(VkDevice, uint32_t, const void *, const void *, uint64_t *) =
        (void *)vkGetDeviceProcAddr(gpu.device, "vkCreateShadersEXT");
    void (*destroy)(VkDevice, uint64_t, const void *) =
        (void *)vkGetDeviceProcAddr(gpu.device, "vkDestroyShaderEXT");
    VkResult (*map)(VkDevice, const void *, void **) =
        (void *)vkGetDeviceProcAddr(gpu.device, "vkMapMemory2KHR");

    CHECK(create(gpu.device, 1, &info, NULL, &shader));
    destroy(gpu.device, shader, NULL);
    CHECK(map(gpu.device, &mapping, &data));
    finish();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"sources", sources},
        {"feedback", feedback},
        {"libraries", libraries},
        {"newer-than-headers", newer_than_headers},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
