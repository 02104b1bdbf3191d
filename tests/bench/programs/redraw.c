/* redraw COUNT DRAWS: presents COUNT frames of DRAWS draws each, and prints what a frame costs all
 * its threads. The draws have no instances, so that lavapipe's work does not drown the layers'. */
#include "pipeline.h"
#include "programs/common/sketch.h"
#include "timed_work.h"

#define WARM_UP_FRAMES 50

static VkPipeline pipeline;
static VkBuffer vertices;
static long draws_per_frame;

static VkDeviceMemory create_vertices(VkDevice device)
{
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = 256,
                                       .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
    VkMemoryRequirements needs;
    VkDeviceMemory memory;

    CHECK(vkCreateBuffer(device, &buffer, NULL, &vertices));
    vkGetBufferMemoryRequirements(device, vertices, &needs);

    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                             needs.size, __builtin_ctz(needs.memoryTypeBits)};
    CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
    CHECK(vkBindBufferMemory(device, vertices, memory, 0));
    return memory;
}

static void create_pipeline(const struct sketch *sketch)
{
    struct pipeline demos;

    pipeline_init(&demos, &sketch->device);

    struct pipeline own = demos;
    own.clear_pass = sketch->pass;
    pipeline = pipeline_compile(&own, &sketch->device, "sprites");
    pipeline_finish(&demos, &sketch->device);
}

static void record_draws(VkCommandBuffer commands)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &(VkDeviceSize){0});
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){.width = 8, .height = 8, .maxDepth = 1});
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){.extent = {8, 8}});
    for (long i = 0; i < draws_per_frame / SKETCH_SUBMITS; i++)
        vkCmdDraw(commands, 4, 0, 0, 0);
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    struct sketch sketch;

    if (count <= 0)
        die("usage: redraw COUNT DRAWS");
    draws_per_frame = strtol(argv[2], NULL, 10);
    sketch_init(&sketch);
    create_pipeline(&sketch);
    VkDeviceMemory memory = create_vertices(sketch.device.handle);
    sketch.in_pass = draws_per_frame ? record_draws : NULL;
    for (int i = 0; i < WARM_UP_FRAMES; i++)
        sketch_draw(&sketch);

    say_begin();
    double begin_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        sketch_draw(&sketch);
    say_end("frame_cpu_us", (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - begin_ns) / 1e3 / (double)count);

    vkDestroyBuffer(sketch.device.handle, vertices, NULL);
    vkFreeMemory(sketch.device.handle, memory, NULL);
    vkDestroyPipeline(sketch.device.handle, pipeline, NULL);
    sketch_finish(&sketch);
    return 0;
}
