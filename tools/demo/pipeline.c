#include "pipeline.h"

#include "check.h"
#include "sprite.h"
#include "swapchain.h"

#include <stddef.h>

static const uint32_t vertex_code[] = {
#include "sprite.vert.inc"
};

static const uint32_t fragment_code[] = {
#include "sprite.frag.inc"
};

static VkRenderPass create_pass(const struct device *device, VkAttachmentLoadOp load,
                                VkImageLayout initial_layout)
{
    const VkAttachmentDescription attachment = {
        .format = SWAPCHAIN_FORMAT,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .loadOp = load,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
        .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
        .initialLayout = initial_layout,
        .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    };
    const VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &colour};
    const VkSubpassDependency after_earlier_use = {
        .srcSubpass = VK_SUBPASS_EXTERNAL,
        .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
    };
    const VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = 1,
        .pDependencies = &after_earlier_use,
    };
    VkRenderPass pass;

    CHECK(vkCreateRenderPass(device->handle, &info, NULL, &pass));
    return pass;
}

static VkPipelineShaderStageCreateInfo create_stage(const struct device *device,
                                                    VkShaderStageFlagBits kind,
                                                    const uint32_t *code, size_t size)
{
    const VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = size,
        .pCode = code,
    };
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = "main",
    };

    CHECK(vkCreateShaderModule(device->handle, &module, NULL, &stage.module));
    return stage;
}

static const VkPipelineVertexInputStateCreateInfo vertex_input = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
    .vertexBindingDescriptionCount = 1,
    .pVertexBindingDescriptions =
        &(const VkVertexInputBindingDescription){0, sizeof(struct sprite),
                                                 VK_VERTEX_INPUT_RATE_INSTANCE},
    .vertexAttributeDescriptionCount = 2,
    .pVertexAttributeDescriptions =
        (const VkVertexInputAttributeDescription[]){
            {0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(struct sprite, x)},
            {1, 0, VK_FORMAT_R32G32B32A32_SFLOAT, offsetof(struct sprite, colour)},
        },
};

static const VkPipelineInputAssemblyStateCreateInfo input_assembly = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP,
};

static const VkPipelineViewportStateCreateInfo viewport = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
    .viewportCount = 1,
    .scissorCount = 1,
};

static const VkPipelineRasterizationStateCreateInfo rasterization = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
    .lineWidth = 1,
};

static const VkPipelineMultisampleStateCreateInfo multisample = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
};

static const VkPipelineColorBlendStateCreateInfo blend = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
    .attachmentCount = 1,
    .pAttachments =
        &(const VkPipelineColorBlendAttachmentState){
            .blendEnable = VK_TRUE,
            .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
            .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
            .colorWriteMask =
                VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_B_BIT,
        },
};

static const VkPipelineDynamicStateCreateInfo dynamic = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
    .dynamicStateCount = 2,
    .pDynamicStates = (const VkDynamicState[]){VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR},
};

VkPipeline pipeline_compile(const struct pipeline *pipeline, const struct device *device,
                            const char *name)
{
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 2,
        .pStages = pipeline->stages,
        .pVertexInputState = &vertex_input,
        .pInputAssemblyState = &input_assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic,
        .layout = pipeline->layout,
        .renderPass = pipeline->clear_pass,
    };
    VkPipeline handle;

    CHECK(vkCreateGraphicsPipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &handle));
    device_name(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)handle, name);
    return handle;
}

void pipeline_init(struct pipeline *pipeline, const struct device *device)
{
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
    };

    pipeline->clear_pass =
        create_pass(device, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_IMAGE_LAYOUT_UNDEFINED);
    pipeline->overlay_pass =
        create_pass(device, VK_ATTACHMENT_LOAD_OP_LOAD, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    CHECK(vkCreatePipelineLayout(device->handle, &layout, NULL, &pipeline->layout));
    pipeline->stages[0] =
        create_stage(device, VK_SHADER_STAGE_VERTEX_BIT, vertex_code, sizeof(vertex_code));
    pipeline->stages[1] =
        create_stage(device, VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code, sizeof(fragment_code));
    pipeline->handle = pipeline_compile(pipeline, device, "sprites");
}

void pipeline_finish(struct pipeline *pipeline, const struct device *device)
{
    vkDestroyPipeline(device->handle, pipeline->handle, NULL);
    vkDestroyShaderModule(device->handle, pipeline->stages[0].module, NULL);
    vkDestroyShaderModule(device->handle, pipeline->stages[1].module, NULL);
    vkDestroyPipelineLayout(device->handle, pipeline->layout, NULL);
    vkDestroyRenderPass(device->handle, pipeline->overlay_pass, NULL);
    vkDestroyRenderPass(device->handle, pipeline->clear_pass, NULL);
}
