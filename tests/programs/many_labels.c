/* many_labels FRAMES DRAWS: presents frames whose passes hold DRAWS draws in all, each under a
 * label of its own inside one for the pass. */
#include <stdio.h>

#include "common/sketch.h"
#include "pipeline.h"
#include "sprite.h"

static struct sketch sketch;
static VkPipeline pipeline;
static struct buffer vertices;
static long draws_per_frame;

static void record_draws(VkCommandBuffer commands)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &(VkDeviceSize){0});
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){.width = 8, .height = 8, .maxDepth = 1});
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){.extent = {8, 8}});
    device_begin_label(&sketch.device, commands, "pass");
    for (long i = 0; i < draws_per_frame / SKETCH_SUBMITS; i++) {
        device_begin_label(&sketch.device, commands, "draw");
        vkCmdDraw(commands, 4, 1, 0, 0);
        device_end_label(&sketch.device, commands);
    }
    device_end_label(&sketch.device, commands);
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    struct pipeline demos;

    if (count <= 0)
        die("usage: many_labels FRAMES DRAWS");
    draws_per_frame = strtol(argv[2], NULL, 10);
    sketch_init(&sketch);
    sketch.in_pass = record_draws;
    pipeline_init(&demos, &sketch.device);

    struct pipeline own = demos;
    own.clear_pass = sketch.pass;
    pipeline = pipeline_compile(&own, &sketch.device, "sprites");
    pipeline_finish(&demos, &sketch.device);
    buffer_init(&vertices, &sketch.device, sizeof(struct sprite),
                VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    *(struct sprite *)vertices.data = (struct sprite){.radius = 0.5f};

    puts("begin");
    fflush(stdout);
    for (long i = 0; i < count; i++)
        sketch_draw(&sketch);
    printf("end frames=%ld\n", count);
    fflush(stdout);

    buffer_finish(&vertices, &sketch.device);
    vkDestroyPipeline(sketch.device.handle, pipeline, NULL);
    sketch_finish(&sketch);
    return 0;
}
