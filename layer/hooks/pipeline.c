/* Pipeline creation. It takes milliseconds, so unlike the other hooks these allocate freely. */
#include <stdlib.h>
#include <string.h>

#include "calls/call.h"
#include "calls/object.h"
#include "gpu_timing/run.h"
#include "hooks/shader.h"
#include "util/array.h"

/* What the kinds of create info have in common, and the feedback that the layer adds. */
struct pipeline {
    const void *chain;
    VkFlags64 flags;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    bool takes_feedback;
    const VkPipelineLibraryCreateInfoKHR *libraries;

    const VkPipelineCreationFeedback *feedback;
    VkPipelineCreationFeedbackCreateInfo own_request;
    VkPipelineCreationFeedback *own_feedback;
};

typedef void describe_function(struct pipeline *pipeline, const void *info);

struct creation {
    struct call call;
    uint32_t count; /* 0 if memory ran out */
    struct pipeline *pipelines;
    void *own_infos;
    const void *infos; /* to pass down */
};

static void describe_common(struct pipeline *pipeline, const void *chain,
                            VkPipelineCreateFlags flags)
{
    const VkPipelineCreateFlags2CreateInfoKHR *flags2 =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);

    pipeline->chain = chain;
    pipeline->flags = flags2 ? flags2->flags : flags;
    pipeline->libraries = chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    pipeline->takes_feedback = true;
}

/* Unless the pipeline includes shader state, pStages is ignored and may point anywhere. */
static void describe_graphics(struct pipeline *pipeline, const void *create_info)
{
    const VkGraphicsPipelineCreateInfo *info = create_info;
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    bool has_shaders;

    describe_common(pipeline, info->pNext, info->flags);
    if (parts)
        has_shaders =
            parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                            VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    else
        has_shaders = !(pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
                      !(pipeline->libraries && pipeline->libraries->libraryCount);

    pipeline->stages = info->pStages;
    pipeline->stage_count = has_shaders && info->pStages ? info->stageCount : 0;
    pipeline->takes_feedback = pipeline->stage_count == info->stageCount;
}

static void describe_compute(struct pipeline *pipeline, const void *create_info)
{
    const VkComputePipelineCreateInfo *info = create_info;

    describe_common(pipeline, info->pNext, info->flags);
    pipeline->stages = &info->stage;
    pipeline->stage_count = 1;
}

static void describe_ray_tracing(struct pipeline *pipeline, const void *create_info)
{
    const VkRayTracingPipelineCreateInfoKHR *info = create_info;

    describe_common(pipeline, info->pNext, info->flags);
    pipeline->libraries = info->pLibraryInfo;
    pipeline->stages = info->pStages;
    pipeline->stage_count = info->stageCount;
}

/* Older drivers need an element for each stage, whether or not anyone reads it. */
static void request_feedback(struct pipeline *pipeline, VkBaseInStructure *own_info)
{
    pipeline->own_feedback = calloc(pipeline->stage_count + 1, sizeof(*pipeline->own_feedback));
    if (!pipeline->own_feedback)
        return;

    pipeline->feedback = pipeline->own_feedback;
    pipeline->own_request = (VkPipelineCreationFeedbackCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
        .pNext = pipeline->chain,
        .pPipelineCreationFeedback = pipeline->own_feedback,
        .pipelineStageCreationFeedbackCount = pipeline->stage_count,
        .pPipelineStageCreationFeedbacks = pipeline->own_feedback + 1,
    };
    own_info->pNext = (const VkBaseInStructure *)&pipeline->own_request;
}

/* A deferred operation reads the create infos after the call, so it must get the game's own. */
static void creation_begin(struct creation *creation, struct device *device, enum sb_call_id id,
                           uint32_t count, const void *infos, size_t info_size,
                           describe_function *describe, bool deferred)
{
    *creation = (struct creation){.infos = infos};
    call_begin(&creation->call, device, id);

    creation->pipelines = calloc(count, sizeof(*creation->pipelines));
    if (!creation->pipelines)
        return;
    creation->count = count;
    if (device->features.pipeline_feedback && !deferred)
        creation->own_infos = calloc(count, info_size);
    if (creation->own_infos)
        creation->infos = memcpy(creation->own_infos, infos, count * info_size);

    for (uint32_t i = 0; i < count; i++) {
        struct pipeline *pipeline = &creation->pipelines[i];
        describe(pipeline, (const char *)infos + i * info_size);

        const VkPipelineCreationFeedbackCreateInfo *request =
            chain_find(pipeline->chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
        if (request)
            pipeline->feedback = request->pPipelineCreationFeedback;
        else if (creation->own_infos && pipeline->takes_feedback)
            request_feedback(pipeline, (void *)((char *)creation->own_infos + i * info_size));
    }
}

static struct sb_operand pipeline_operand(const struct pipeline *pipeline, uint64_t handle,
                                          bool deferred)
{
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(pipeline->chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    const VkPipelineCreationFeedback *feedback = handle ? pipeline->feedback : NULL;
    struct sb_operand made = {SB_OP_PIPELINE, 0, VK_OBJECT_TYPE_PIPELINE, handle, 0};

    if (pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)
        made.flags |= SB_PIPELINE_LIBRARY;
    if (pipeline->flags & VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT)
        made.flags |= SB_PIPELINE_OPTIMIZED_LINK;
    if (binaries && binaries->binaryCount)
        made.flags |= SB_PIPELINE_FROM_BINARY;
    if (deferred)
        made.flags |= SB_PIPELINE_DEFERRED;
    if (feedback && feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT) {
        made.flags |= SB_PIPELINE_FEEDBACK;
        made.value = feedback->duration;
        if (feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT)
            made.flags |= SB_PIPELINE_CACHE_HIT;
    }
    return made;
}

static void put_operand(struct array *operands, struct sb_operand value)
{
    array_put(operands, &value, sizeof(value));
}

static void add_operands(struct array *operands, const struct pipeline *pipeline,
                         struct sb_operand made)
{
    /* With binaries, the stages' code is ignored. */
    uint32_t stage_count = made.flags & SB_PIPELINE_FROM_BINARY ? 0 : pipeline->stage_count;
    uint32_t library_count = pipeline->libraries ? pipeline->libraries->libraryCount : 0;
    size_t size = ((size_t)1 + stage_count + library_count) * sizeof(made);

    if (!array_reserve(operands, size))
        return;

    put_operand(operands, made);
    for (uint32_t i = 0; i < stage_count; i++)
        put_operand(operands, shader_stage_operand(&pipeline->stages[i]));
    for (uint32_t i = 0; i < library_count; i++)
        put_operand(operands,
                    operand(SB_OP_LIBRARY, HANDLE_BITS(pipeline->libraries->pLibraries[i]), 0));
}

/* Unless the work was deferred, each handle is a pipeline or VK_NULL_HANDLE, on failure too. */
static VkResult creation_end(struct creation *creation, VkResult result, const VkPipeline *handles)
{
    bool deferred = result == VK_OPERATION_DEFERRED_KHR;
    struct array operands = {0};

    for (uint32_t i = 0; i < creation->count; i++) {
        struct pipeline *pipeline = &creation->pipelines[i];
        uint64_t handle = deferred ? 0 : HANDLE_BITS(handles[i]);

        object_created(creation->call.device, VK_OBJECT_TYPE_PIPELINE, handle,
                       (struct sb_object){0});
        if (!(pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR))
            runs_note_pipeline(creation->call.device, handle);
        add_operands(&operands, pipeline, pipeline_operand(pipeline, handle, deferred));
        free(pipeline->own_feedback);
    }
    call_finish_all(&creation->call, result, operands.bytes,
                    array_count(&operands, struct sb_operand));

    array_finish(&operands);
    free(creation->own_infos);
    free(creation->pipelines);
    return result;
}

VkResult qprof_CreateGraphicsPipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                       const VkGraphicsPipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator,
                                       VkPipeline *pipelines)
{
    struct device *device = device_from(handle);
    struct creation creation;

    creation_begin(&creation, device, SB_CALL_CreateGraphicsPipelines, count, infos, sizeof(*infos),
                   describe_graphics, false);
    VkResult result = device->vk.CreateGraphicsPipelines(handle, cache, count, creation.infos,
                                                         allocator, pipelines);
    return creation_end(&creation, result, pipelines);
}

VkResult qprof_CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                      const VkComputePipelineCreateInfo *infos,
                                      const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    struct device *device = device_from(handle);
    struct creation creation;

    creation_begin(&creation, device, SB_CALL_CreateComputePipelines, count, infos, sizeof(*infos),
                   describe_compute, false);
    VkResult result = device->vk.CreateComputePipelines(handle, cache, count, creation.infos,
                                                        allocator, pipelines);
    return creation_end(&creation, result, pipelines);
}

VkResult qprof_CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                            VkPipelineCache cache, uint32_t count,
                                            const VkRayTracingPipelineCreateInfoKHR *infos,
                                            const VkAllocationCallbacks *allocator,
                                            VkPipeline *pipelines)
{
    struct device *device = device_from(handle);
    struct creation creation;

    creation_begin(&creation, device, SB_CALL_CreateRayTracingPipelinesKHR, count, infos,
                   sizeof(*infos), describe_ray_tracing, operation != VK_NULL_HANDLE);
    VkResult result = device->vk.CreateRayTracingPipelinesKHR(handle, operation, cache, count,
                                                              creation.infos, allocator, pipelines);
    return creation_end(&creation, result, pipelines);
}

VkResult qprof_DeferredOperationJoinKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_from(handle);
    struct call call;

    call_begin(&call, device, SB_CALL_DeferredOperationJoinKHR);
    return call_finish_all(&call, device->vk.DeferredOperationJoinKHR(handle, operation), NULL, 0);
}

DESTROY_HOOK(Pipeline, VK_OBJECT_TYPE_PIPELINE)
