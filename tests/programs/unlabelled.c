/* unlabelled compute|passes|draws HITCHES [reused|secondaries|always|pushed]: each frame has
 * one batch with four pipelines that have no names and the same shaders. In every 20th frame from
 * the 30th on, the next of them has 200 times the work, or $UNLABELLED_GROWTH times. With `reused`,
 * a batch of compute is one of five that are recorded once. With `secondaries`, each pipeline's
 * draws are in a secondary buffer. With `always`, the second has more work in every frame. With
 * `pushed`, a pass begins with 20 more changes of pipeline, and the one that grows gets another
 * push constant. */
#include <string.h>
#include <unistd.h>

#include "common/sketch.h"
#include "pipeline.h"
#include "sprite.h"

#define PIPELINES 4
#define CPU_WORK_US 14000
#define SIZE 128

static const uint32_t busy_code[] = {
#include "busy.comp.inc"
};

static struct sketch sketch;
static VkDevice device;
static VkPipeline pipelines[PIPELINES];
static struct buffer sprites;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkCommandPool pool;
static VkCommandBuffer buffers[PIPELINES + 1];
static bool is_compute, is_one_pass, is_reused, has_secondaries, is_pushed;
static int grown;
static uint32_t growth = 200;

static void make_compute_pipelines(void)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};

    CHECK(vkCreateDescriptorSetLayout(
        device,
        &(VkDescriptorSetLayoutCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           NULL, 0, 1, &binding},
        NULL, &set_layout));
    CHECK(vkCreateDescriptorPool(
        device,
        &(VkDescriptorPoolCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1,
                                      &(VkDescriptorPoolSize){type, 1}},
        NULL, &set_pool));
    CHECK(vkAllocateDescriptorSets(
        device,
        &(VkDescriptorSetAllocateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                       set_pool, 1, &set_layout},
        &set));
    vkUpdateDescriptorSets(
        device, 1,
        &(VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set,
                                .descriptorCount = 1, .descriptorType = type,
                                .pBufferInfo =
                                    &(VkDescriptorBufferInfo){sprites.handle, 0, VK_WHOLE_SIZE}},
        0, NULL);
    CHECK(vkCreatePipelineLayout(
        device,
        &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1,
                                      &set_layout},
        NULL, &layout));
    CHECK(vkCreateShaderModule(
        device,
        &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                    sizeof(busy_code), busy_code},
        NULL, &info.stage.module));
    info.layout = layout;
    for (int i = 0; i < PIPELINES; i++)
        CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipelines[i]));
    vkDestroyShaderModule(device, info.stage.module, NULL);
}

static void make_graphics_pipelines(void)
{
    struct pipeline demos;

    pipeline_init(&demos, &sketch.device);

    struct pipeline own = demos;
    own.clear_pass = sketch.pass;
    for (int i = 0; i < PIPELINES; i++)
        pipelines[i] = pipeline_compile(&own, &sketch.device, "");
    pipeline_finish(&demos, &sketch.device);
    CHECK(vkCreatePipelineLayout(
        device,
        &(VkPipelineLayoutCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
            .pPushConstantRanges =
                &(VkPushConstantRange){VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(uint32_t)}},
        NULL, &layout));
}

static void barrier(VkCommandBuffer commands)
{
    const VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

static void dispatch(VkCommandBuffer commands, int i)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i]);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 2, i == grown ? growth : 1, 1);
    barrier(commands);
}

static void record_draws(VkCommandBuffer commands, int i)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[i]);
    vkCmdBindVertexBuffers(commands, 0, 1, &sprites.handle, &(VkDeviceSize){0});
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){.width = SIZE, .height = SIZE, .maxDepth = 1});
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){.extent = {SIZE, SIZE}});
    for (uint32_t draws = i == grown ? 3 * growth : 3; draws--;)
        vkCmdDraw(commands, 4, 1, 0, 0);
}

static void begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags)
{
    const VkCommandBufferInheritanceInfo inheritance = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = sketch.pass};

    CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                              flags, &inheritance}));
}

static void draw(VkCommandBuffer commands, VkRenderPassBeginInfo pass, int i)
{
    pass.renderArea.extent = (VkExtent2D){SIZE, SIZE};
    if (!is_one_pass || i == 0)
        vkCmdBeginRenderPass(commands, &pass,
                             has_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                             : VK_SUBPASS_CONTENTS_INLINE);
    for (int before = 0; is_pushed && i == 0 && before < 20; before++)
        record_draws(commands, before % PIPELINES);
    if (is_pushed)
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(uint32_t),
                           &(uint32_t){i == grown});
    if (has_secondaries) {
        begin(buffers[i], VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT |
                              VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        record_draws(buffers[i], i);
        CHECK(vkEndCommandBuffer(buffers[i]));
        vkCmdExecuteCommands(commands, 1, &buffers[i]);
    } else {
        record_draws(commands, i);
    }
    if (!is_one_pass || i == PIPELINES - 1) {
        vkCmdEndRenderPass(commands);
        barrier(commands);
    }
}

static void record(VkCommandBuffer commands, const VkRenderPassBeginInfo *pass)
{
    barrier(commands);
    for (int i = 0; i < PIPELINES; i++) {
        if (is_compute)
            dispatch(commands, i);
        else
            draw(commands, *pass, i);
    }
}

static void make_buffers(void)
{
    CHECK(vkCreateCommandPool(
        device,
        &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                   VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                   sketch.device.family},
        NULL, &pool));
    CHECK(vkAllocateCommandBuffers(
        device,
        &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                       is_reused ? VK_COMMAND_BUFFER_LEVEL_PRIMARY
                                                 : VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                       PIPELINES + 1},
        buffers));
    for (grown = -1; is_reused && grown < PIPELINES; grown++) {
        begin(buffers[grown + 1], 0);
        for (int i = 0; i < PIPELINES; i++)
            dispatch(buffers[grown + 1], i);
        CHECK(vkEndCommandBuffer(buffers[grown + 1]));
    }
}

int main(int argc, char **argv)
{
    long hitches = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
    const char *factor = getenv("UNLABELLED_GROWTH");

    if (hitches <= 0)
        die("usage: unlabelled compute|passes|draws HITCHES "
            "[reused|secondaries|always|pushed]");
    if (factor)
        growth = (uint32_t)strtoul(factor, NULL, 10);
    is_compute = !strcmp(argv[1], "compute");
    is_one_pass = !strcmp(argv[1], "draws");
    is_reused = is_compute && argc > 3 && !strcmp(argv[3], "reused");
    has_secondaries = argc > 3 && !strcmp(argv[3], "secondaries");
    is_pushed = argc > 3 && !strcmp(argv[3], "pushed");
    sketch_init(&sketch);
    sketch.before_passes = is_reused ? NULL : record;
    device = sketch.device.handle;
    buffer_init(&sprites, &sketch.device, sizeof(struct sprite),
                VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    *(struct sprite *)sprites.data = (struct sprite){.radius = 1};
    if (is_compute)
        make_compute_pipelines();
    else
        make_graphics_pipelines();
    make_buffers();

    for (long frame = 0; frame < 30 + 20 * hitches; frame++) {
        grown = frame >= 30 && frame % 20 == 10 ? (int)((frame - 30) / 20 % PIPELINES) : -1;
        if (argc > 3 && !strcmp(argv[3], "always"))
            grown = 1;
        if (is_reused)
            CHECK(vkQueueSubmit(sketch.device.queue, 1,
                                &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                                .commandBufferCount = 1,
                                                .pCommandBuffers = &buffers[grown + 1]},
                                VK_NULL_HANDLE));
        sketch_draw(&sketch);
        usleep(CPU_WORK_US);
    }

    vkDestroyCommandPool(device, pool, NULL);
    for (int i = 0; i < PIPELINES; i++)
        vkDestroyPipeline(device, pipelines[i], NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorPool(device, set_pool, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    buffer_finish(&sprites, &sketch.device);
    sketch_finish(&sketch);
    return 0;
}
