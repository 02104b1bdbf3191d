#include "util/chain.h"

#include <string.h>

#include "common/sideband.h"

/* What commonly stands before the structures that the layer changes: VkDeviceGroupSubmitInfo in a
 * submit, and the hostQueryReset feature at device creation. The feature structures in the headers
 * are known too. */
#define KNOWN_STRUCTURES(X)                                                                        \
    X(DEVICE_GROUP_SUBMIT_INFO, VkDeviceGroupSubmitInfo)                                           \
    X(PROTECTED_SUBMIT_INFO, VkProtectedSubmitInfo)                                                \
    X(TIMELINE_SEMAPHORE_SUBMIT_INFO, VkTimelineSemaphoreSubmitInfo)                               \
    X(PERFORMANCE_QUERY_SUBMIT_INFO_KHR, VkPerformanceQuerySubmitInfoKHR)                          \
    X(FRAME_BOUNDARY_EXT, VkFrameBoundaryEXT)                                                      \
    X(PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, VkPhysicalDeviceFrameBoundaryFeaturesEXT)       \
    X(LATENCY_SUBMISSION_PRESENT_ID_NV, VkLatencySubmissionPresentIdNV)                            \
    X(LOADER_DEVICE_CREATE_INFO, VkLayerDeviceCreateInfo)                                          \
    X(DEVICE_GROUP_DEVICE_CREATE_INFO, VkDeviceGroupDeviceCreateInfo)                              \
    X(PHYSICAL_DEVICE_VULKAN_1_4_FEATURES, VkPhysicalDeviceVulkan14Features)

static size_t known_size(VkStructureType type)
{
    static const struct {
        VkStructureType type;
        size_t size;
    } known[] = {
#define X(name, structure) {VK_STRUCTURE_TYPE_##name, sizeof(structure)},
#include "feature_sizes.inc"
        KNOWN_STRUCTURES(X)
#undef X
    };

    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (known[i].type == type)
            return known[i].size;
    }
    return 0;
}

void *chain_copy_through(const void *chain, const void *last, void *storage, size_t capacity)
{
    VkBaseOutStructure *previous = NULL;
    size_t used = 0;

    chain_foreach (item, chain) {
        size_t size = known_size(item->sType);
        if (!size || size > capacity - used)
            break;

        VkBaseOutStructure *copy = memcpy((char *)storage + used, item, size);
        if (previous)
            previous->pNext = copy;
        if ((const void *)item == last)
            return copy;
        previous = copy;
        used += SB_ALIGN(size);
    }
    return NULL;
}
