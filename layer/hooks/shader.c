#include "hooks/shader.h"

#include <stdlib.h>

#include "calls/call.h"
#include "calls/object.h"
#include "common/clock.h"
#include "gpu_timing/run.h"
#include "hooks/spirv.h"
#include "recorder/recorder.h"

/* 64-bit FNV-1a, a 32-bit word at a time. Users may compute it too, so it is part of the format. */
static uint64_t hash_code(const void *code, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325ull;

    for (size_t at = 0; at < size; at += 4) {
        uint32_t word = 0;
        if (size - at >= 4)
            memcpy(&word, (const char *)code + at, 4);
        else
            memcpy(&word, (const char *)code + at, size - at);
        hash = (hash ^ word) * 0x100000001b3ull;
    }
    return hash;
}

static struct sb_operand stage_operand(VkShaderStageFlags stage, enum sb_code kind,
                                       const void *code, size_t size)
{
    struct sb_shader_source source = {hash_code(code, size)};
    const char *name = kind == SB_CODE_SPIRV ? spirv_source_name(code, size) : NULL;

    if (name) {
        name = basename(name);
        recorder_write(SB_SHADER_SOURCE, &source, &name, 1);
    }
    return (struct sb_operand){SB_OP_STAGE, (uint16_t)kind, stage, 0, source.spirv_hash};
}

struct sb_operand shader_stage_operand(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkShaderModuleCreateInfo *inline_code =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = chain_find(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);

    if (!stage->module && identifier && identifier->identifierSize)
        return stage_operand(stage->stage, SB_CODE_IDENTIFIER, identifier->pIdentifier,
                             identifier->identifierSize);
    if (!stage->module && inline_code)
        return stage_operand(stage->stage, SB_CODE_SPIRV, inline_code->pCode,
                             inline_code->codeSize);
    return (struct sb_operand){SB_OP_STAGE, SB_CODE_MODULE, stage->stage,
                               HANDLE_BITS(stage->module), 0};
}

VkResult qprof_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_CreateShaderModule);
    struct sb_operand code = stage_operand(0, SB_CODE_SPIRV, info->pCode, info->codeSize);
    VkResult result = device->vk.CreateShaderModule(handle, info, allocator, module);
    uint64_t made = result == VK_SUCCESS ? HANDLE_BITS(*module) : 0;

    object_created(device, VK_OBJECT_TYPE_SHADER_MODULE, made,
                   (struct sb_object){.value = code.value});
    struct sb_operand operands[] = {{SB_OP_PIPELINE, 0, VK_OBJECT_TYPE_SHADER_MODULE, made, 0},
                                    code};
    return call_finish_all(&call, result, operands, ARRAY_SIZE(operands));
}

DESTROY_HOOK(ShaderModule, VK_OBJECT_TYPE_SHADER_MODULE)

VkResult qprof_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                                const VkAllocationCallbacks *allocator, VkShaderEXT *shaders)
{
    struct device *device = device_from(handle);
    struct sb_operand *operands = calloc(count, 2 * sizeof(*operands));
    struct call call;

    call_begin(&call, device, SB_CALL_CreateShadersEXT);
    VkResult result = device->vk.CreateShadersEXT(handle, count, infos, allocator, shaders);

    /* On failure too, each element is either a shader or VK_NULL_HANDLE. */
    for (size_t i = 0; operands && i < count; i++) {
        bool spirv = infos[i].codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
        uint64_t made = HANDLE_BITS(shaders[i]);

        object_created(device, VK_OBJECT_TYPE_SHADER_EXT, made, (struct sb_object){0});
        if (infos[i].stage & (VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT))
            runs_note_pipeline(device, made);
        operands[2 * i] = (struct sb_operand){SB_OP_PIPELINE, spirv ? 0 : SB_PIPELINE_FROM_BINARY,
                                              VK_OBJECT_TYPE_SHADER_EXT, made, 0};
        operands[2 * i + 1] = stage_operand(infos[i].stage, spirv ? SB_CODE_SPIRV : SB_CODE_BINARY,
                                            infos[i].pCode, infos[i].codeSize);
    }
    call_finish_all(&call, result, operands, operands ? 2 * (size_t)count : 0);
    free(operands);
    return result;
}

DESTROY_HOOK(ShaderEXT, VK_OBJECT_TYPE_SHADER_EXT)

static void record_identifier(struct sb_shader_identifier record,
                              const VkShaderModuleIdentifierEXT *identifier)
{
    record.time_ns = now_ns();
    record.identifier_hash = hash_code(identifier->identifier, identifier->identifierSize);
    recorder_write(SB_SHADER_IDENTIFIER, &record, NULL, 0);
}

void qprof_GetShaderModuleIdentifierEXT(VkDevice handle, VkShaderModule module,
                                        VkShaderModuleIdentifierEXT *identifier)
{
    struct device *device = device_from(handle);

    device->vk.GetShaderModuleIdentifierEXT(handle, module, identifier);
    record_identifier(
        (struct sb_shader_identifier){.module = HANDLE_BITS(module), .device = device->id},
        identifier);
}

void qprof_GetShaderModuleCreateInfoIdentifierEXT(VkDevice handle,
                                                  const VkShaderModuleCreateInfo *info,
                                                  VkShaderModuleIdentifierEXT *identifier)
{
    struct device *device = device_from(handle);
    uint64_t hash = hash_code(info->pCode, info->codeSize);

    device->vk.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    record_identifier((struct sb_shader_identifier){.spirv_hash = hash, .device = device->id},
                      identifier);
}
