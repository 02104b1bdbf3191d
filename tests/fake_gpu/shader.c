/* VK_EXT_shader_module_identifier. A compute shader that the process has shown us counts as cached;
 * a graphics pipeline by identifier always needs compiling. */
#include "internal.h"

/* Never freed, as in a driver's cache. Its address is its identifier. */
struct code {
    struct code *next;
    size_t size;
    uint32_t words[];
};

struct shader {
    struct object object;
    const struct code *code;
};

static struct code *cache;

static const struct code *remember(const VkShaderModuleCreateInfo *info)
{
    lock();
    struct code *code = cache;
    while (code &&
           (code->size != info->codeSize || memcmp(code->words, info->pCode, code->size) != 0))
        code = code->next;
    if (!code) {
        code = allocate(1, sizeof(*code) + info->codeSize);
        code->next = cache;
        code->size = info->codeSize;
        memcpy(code->words, info->pCode, code->size);
        cache = code;
    }
    unlock();
    return code;
}

static const struct code *recall(const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *info)
{
    lock();
    const struct code *code = info->identifierSize == sizeof(code) ? cache : NULL;
    while (code && memcmp(&code, info->pIdentifier, sizeof(code)) != 0)
        code = code->next;
    unlock();
    return code;
}

static void identify(const struct code *code, VkShaderModuleIdentifierEXT *out)
{
    out->identifierSize = sizeof(code);
    memcpy(out->identifier, &code, sizeof(code));
}

static VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    VkResult result = device_of(handle)->CreateShaderModule(handle, info, allocator, out);

    if (result == VK_SUCCESS) {
        struct shader *shader = object_create(OBJECT_SHADER, *out, sizeof(*shader));
        shader->code = remember(info);
    }
    return result;
}

static void destroy_module(VkDevice handle, VkShaderModule module,
                           const VkAllocationCallbacks *allocator)
{
    if (module)
        object_destroy(object_find(OBJECT_SHADER, module));
    device_of(handle)->DestroyShaderModule(handle, module, allocator);
}

static void identify_module(VkDevice handle, VkShaderModule module,
                            VkShaderModuleIdentifierEXT *out)
{
    const struct shader *shader = object_find(OBJECT_SHADER, module);

    identify(shader->code, out);
}

static void identify_code(VkDevice handle, const VkShaderModuleCreateInfo *info,
                          VkShaderModuleIdentifierEXT *out)
{
    identify(remember(info), out);
}

static const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *
identifier_of(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *info = chain_find(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);

    return info && info->identifierSize ? info : NULL;
}

static VkResult create_compute_pipeline(struct device *device, VkPipelineCache pipeline_cache,
                                        VkComputePipelineCreateInfo info,
                                        const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    VkShaderModule module = VK_NULL_HANDLE;

    *out = VK_NULL_HANDLE;
    if (identifier_of(&info.stage)) {
        const struct code *code = recall(identifier_of(&info.stage));
        if (!code)
            return VK_PIPELINE_COMPILE_REQUIRED;

        const VkShaderModuleCreateInfo source = {
            .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
            .codeSize = code->size,
            .pCode = code->words,
        };
        if (device->CreateShaderModule(device->handle, &source, NULL, &module))
            fatal("cannot make a shader module");
        info.stage.module = module;
        info.stage.pNext = NULL;
        info.flags &= ~VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    }
    VkResult result =
        device->CreateComputePipelines(device->handle, pipeline_cache, 1, &info, allocator, out);
    device->DestroyShaderModule(device->handle, module, NULL);
    return result;
}

static VkResult create_compute_pipelines(VkDevice handle, VkPipelineCache pipeline_cache,
                                         uint32_t count, const VkComputePipelineCreateInfo *infos,
                                         const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    VkResult result = VK_SUCCESS;

    for (uint32_t i = 0; i < count; i++) {
        VkResult one = create_compute_pipeline(device_of(handle), pipeline_cache, infos[i],
                                               allocator, &out[i]);
        result = one != VK_SUCCESS ? one : result;
    }
    return result;
}

static VkResult create_graphics_pipelines(VkDevice handle, VkPipelineCache pipeline_cache,
                                          uint32_t count, const VkGraphicsPipelineCreateInfo *infos,
                                          const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    VkResult result = VK_SUCCESS;

    for (uint32_t i = 0; i < count; i++) {
        VkResult one = VK_SUCCESS;
        out[i] = VK_NULL_HANDLE;
        for (uint32_t stage = 0; infos[i].pStages && stage < infos[i].stageCount; stage++) {
            if (identifier_of(&infos[i].pStages[stage]))
                one = VK_PIPELINE_COMPILE_REQUIRED;
        }
        if (one == VK_SUCCESS)
            one = device_of(handle)->CreateGraphicsPipelines(handle, pipeline_cache, 1, &infos[i],
                                                             allocator, &out[i]);
        result = one != VK_SUCCESS ? one : result;
    }
    return result;
}

const struct hook shader_hooks[] = {
    HOOK(CreateShaderModule, create_module),
    HOOK(DestroyShaderModule, destroy_module),
    HOOK(CreateComputePipelines, create_compute_pipelines),
    HOOK(CreateGraphicsPipelines, create_graphics_pipelines),
    FAKE(GetShaderModuleIdentifierEXT, identify_module, "VK_EXT_shader_module_identifier"),
    FAKE(GetShaderModuleCreateInfoIdentifierEXT, identify_code, "VK_EXT_shader_module_identifier"),
    {0},
};
