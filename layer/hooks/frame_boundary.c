#include "hooks/frame_boundary.h"

#include "recorder/recorder.h"

void frame_boundary_record(const struct call *submit, const void *chain)
{
    const VkFrameBoundaryEXT *boundary = chain_find(chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);

    if (!boundary || !(boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT) ||
        submit->details.result != VK_SUCCESS)
        return;

    struct sb_frame_boundary record = {
        .time_ns = submit->details.end_ns,
        .frame_id = boundary->frameID,
        .number = atomic_fetch_add(&submit->device->boundary_count, 1),
        .tid = submit->details.tid,
        .device = submit->device->id,
    };
    recorder_write(SB_FRAME_BOUNDARY, &record, NULL, 0);
}

static void offer_feature(VkPhysicalDeviceFeatures2 *features)
{
    VkPhysicalDeviceFrameBoundaryFeaturesEXT *own =
        (VkPhysicalDeviceFrameBoundaryFeaturesEXT *)chain_find(
            features->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT);

    if (own)
        own->frameBoundary = VK_TRUE;
}

void qprof_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                      VkPhysicalDeviceFeatures2 *features)
{
    instance_from(physical)->GetPhysicalDeviceFeatures2(physical, features);
    offer_feature(features);
}

void qprof_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice physical,
                                         VkPhysicalDeviceFeatures2 *features)
{
    instance_from(physical)->GetPhysicalDeviceFeatures2KHR(physical, features);
    offer_feature(features);
}
