/* What the layer counts without timestamps. */
#include "support/unit.h"

#include "gpu_timing/command_counts.h"
#include "util/format.h"

static void add(struct command_counts *counts, uint64_t pipeline, uint64_t commands, uint64_t size)
{
    command_counts_add(counts, &(struct command_count){pipeline, SB_RUN_DRAWS, {commands, size}});
}

static struct sb_count work_of(const struct command_counts *counts, uint64_t pipeline)
{
    for (uint32_t i = 0; i < counts->count; i++) {
        if (counts->largest[i].pipeline == pipeline)
            return counts->largest[i].work;
    }
    return (struct sb_count){0};
}

static void the_largest_of_many_pipelines_are_kept_apart_and_nothing_is_lost(void **state)
{
    struct command_counts counts = {0};
    uint64_t commands = 0;

    for (uint64_t pipeline = 1; pipeline <= 300; pipeline++) {
        add(&counts, pipeline, pipeline == 100 ? 900 : 2, pipeline == 200 ? 1000000 : 60);
        if (pipeline > 100)
            add(&counts, 100, 1, 4);
    }
    assert_int_equal(work_of(&counts, 100).commands, 1100);
    assert_int_equal(work_of(&counts, 200).size, 1000000);
    for (uint32_t i = 0; i < counts.count; i++)
        commands += counts.largest[i].work.commands;
    assert_int_equal(commands + counts.rest.work.commands, 1100 + 2 * 299);
}

static void a_copy_takes_the_bytes_of_its_blocks_aspect_or_plane(void **state)
{
    static const struct {
        VkFormat format;
        VkImageAspectFlags aspect;
        uint64_t bytes;
    } cases[] = {
        {VK_FORMAT_R8_UNORM, VK_IMAGE_ASPECT_COLOR_BIT, 100},
        {VK_FORMAT_B8G8R8A8_SRGB, VK_IMAGE_ASPECT_COLOR_BIT, 400},
        {VK_FORMAT_R32G32B32A32_UINT, VK_IMAGE_ASPECT_COLOR_BIT, 1600},
        {VK_FORMAT_BC4_UNORM_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT, 72},
        {VK_FORMAT_BC7_UNORM_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT, 144},
        {VK_FORMAT_ASTC_10x5_SRGB_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT, 32},
        {VK_FORMAT_ASTC_12x12_SRGB_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT, 16},
        {VK_FORMAT_D16_UNORM_S8_UINT, VK_IMAGE_ASPECT_DEPTH_BIT, 200},
        {VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, 100},
        {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, VK_IMAGE_ASPECT_PLANE_1_BIT, 200},
        {VK_FORMAT_G16_B16_R16_3PLANE_420_UNORM, VK_IMAGE_ASPECT_PLANE_1_BIT, 200},
    };

    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_int_equal(
            format_copy_bytes(cases[i].format, cases[i].aspect, (VkExtent3D){10, 10, 1}),
            cases[i].bytes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_largest_of_many_pipelines_are_kept_apart_and_nothing_is_lost),
        TEST(a_copy_takes_the_bytes_of_its_blocks_aspect_or_plane),
    };

    return RUN_TESTS(tests, NULL);
}
