#include "util/format.h"

#include <stdbool.h>

/* Each covers the formats after the one before it. */
struct format_range {
    VkFormat last;
    uint8_t block_bytes, block_size;
};

#define UP_TO(name, ...)                                                                           \
    {                                                                                              \
        VK_FORMAT_##name, __VA_ARGS__                                                              \
    }

static const struct format_range ranges[] = {
    UP_TO(UNDEFINED, 4, 1),
    UP_TO(R4G4_UNORM_PACK8, 1, 1),
    UP_TO(A1R5G5B5_UNORM_PACK16, 2, 1),
    UP_TO(R8_SRGB, 1, 1),
    UP_TO(R8G8_SRGB, 2, 1),
    UP_TO(B8G8R8_SRGB, 3, 1),
    UP_TO(A2B10G10R10_SINT_PACK32, 4, 1),
    UP_TO(R16_SFLOAT, 2, 1),
    UP_TO(R16G16_SFLOAT, 4, 1),
    UP_TO(R16G16B16_SFLOAT, 6, 1),
    UP_TO(R16G16B16A16_SFLOAT, 8, 1),
    UP_TO(R32_SFLOAT, 4, 1),
    UP_TO(R32G32_SFLOAT, 8, 1),
    UP_TO(R32G32B32_SFLOAT, 12, 1),
    UP_TO(R32G32B32A32_SFLOAT, 16, 1),
    UP_TO(R64_SFLOAT, 8, 1),
    UP_TO(R64G64_SFLOAT, 16, 1),
    UP_TO(R64G64B64_SFLOAT, 24, 1),
    UP_TO(R64G64B64A64_SFLOAT, 32, 1),
    UP_TO(E5B9G9R9_UFLOAT_PACK32, 4, 1),
    UP_TO(D16_UNORM, 2, 1),
    UP_TO(S8_UINT, 4, 1),
    UP_TO(D16_UNORM_S8_UINT, 2, 1),
    UP_TO(D32_SFLOAT_S8_UINT, 4, 1),
    UP_TO(BC1_RGBA_SRGB_BLOCK, 8, 4),
    UP_TO(BC3_SRGB_BLOCK, 16, 4),
    UP_TO(BC4_SNORM_BLOCK, 8, 4),
    UP_TO(BC7_SRGB_BLOCK, 16, 4),
    UP_TO(ETC2_R8G8B8A1_SRGB_BLOCK, 8, 4),
    UP_TO(ETC2_R8G8B8A8_SRGB_BLOCK, 16, 4),
    UP_TO(EAC_R11_SNORM_BLOCK, 8, 4),
    UP_TO(EAC_R11G11_SNORM_BLOCK, 16, 4),
};

static const VkExtent2D astc_blocks[] = {{4, 4},  {5, 4},   {5, 5},   {6, 5},  {6, 6},
                                         {8, 5},  {8, 6},   {8, 8},   {10, 5}, {10, 6},
                                         {10, 8}, {10, 10}, {12, 10}, {12, 12}};

static uint64_t blocks_in(VkExtent3D extent, VkExtent2D block)
{
    return ((uint64_t)extent.width + block.width - 1) / block.width *
           (((uint64_t)extent.height + block.height - 1) / block.height) * extent.depth;
}

/* The second of two planes has both chroma components. */
static uint64_t plane_texel_bytes(VkFormat format, VkImageAspectFlags aspect)
{
    bool has_two_planes = format >= VK_FORMAT_G8_B8R8_2PLANE_444_UNORM;
    bool is_8_bit = format <= VK_FORMAT_G8_B8_R8_3PLANE_444_UNORM ||
                    format == VK_FORMAT_G8_B8R8_2PLANE_444_UNORM;

    switch (format) {
    case VK_FORMAT_G8_B8R8_2PLANE_420_UNORM:
    case VK_FORMAT_G8_B8R8_2PLANE_422_UNORM:
    case VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16:
    case VK_FORMAT_G10X6_B10X6R10X6_2PLANE_422_UNORM_3PACK16:
    case VK_FORMAT_G12X4_B12X4R12X4_2PLANE_420_UNORM_3PACK16:
    case VK_FORMAT_G12X4_B12X4R12X4_2PLANE_422_UNORM_3PACK16:
    case VK_FORMAT_G16_B16R16_2PLANE_420_UNORM:
    case VK_FORMAT_G16_B16R16_2PLANE_422_UNORM:
        has_two_planes = true;
        break;
    default:
        break;
    }
    return (is_8_bit ? 1u : 2u) << (has_two_planes && aspect == VK_IMAGE_ASPECT_PLANE_1_BIT);
}

uint64_t format_copy_bytes(VkFormat format, VkImageAspectFlags aspect, VkExtent3D extent)
{
    uint64_t texels = blocks_in(extent, (VkExtent2D){1, 1});

    if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        return texels;
    if (aspect &
        (VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT))
        return texels * plane_texel_bytes(format, aspect);
    for (size_t i = 0; i < sizeof(ranges) / sizeof(*ranges); i++) {
        if (format <= ranges[i].last)
            return ranges[i].block_bytes *
                   blocks_in(extent, (VkExtent2D){ranges[i].block_size, ranges[i].block_size});
    }
    if (format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK)
        return 16 * blocks_in(extent, astc_blocks[(format - VK_FORMAT_ASTC_4x4_UNORM_BLOCK) / 2]);
    return 4 * texels;
}
