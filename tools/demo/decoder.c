#include "decoder.h"

#include "check.h"

#define HANDLE_TYPE VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT

static int export_fence(struct decoder *decoder)
{
    const VkFenceCreateInfo fence = {
        .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
        .pNext = &(const VkExportFenceCreateInfo){VK_STRUCTURE_TYPE_EXPORT_FENCE_CREATE_INFO,
                                                  .handleTypes = HANDLE_TYPE},
    };
    VkFenceGetFdInfoKHR info = {VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR, .handleType = HANDLE_TYPE};
    int fd;

    CHECK(decoder->table.vkCreateFence(decoder->handle, &fence, NULL, &decoder->exported));
    info.fence = decoder->exported;
    CHECK(decoder->table.vkGetFenceFdKHR(decoder->handle, &info, &fd));
    return fd;
}

void decoder_init(struct decoder *decoder, const struct device *device)
{
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};

    decoder->handle = device_create_handle(device);
    volkLoadDeviceTable(&decoder->table, decoder->handle);
    decoder->table.vkGetDeviceQueue(decoder->handle, device->family, 0, &decoder->queue);
    CHECK(vkCreateFence(device->handle, &fence, NULL, &decoder->imported));

    const VkImportFenceFdInfoKHR import = {
        .sType = VK_STRUCTURE_TYPE_IMPORT_FENCE_FD_INFO_KHR,
        .fence = decoder->imported,
        .handleType = HANDLE_TYPE,
        .fd = export_fence(decoder),
    };
    CHECK(vkImportFenceFdKHR(device->handle, &import));
    device_name(device, VK_OBJECT_TYPE_FENCE, (uint64_t)decoder->imported, "video frame");
}

void decoder_finish(struct decoder *decoder, const struct device *device)
{
    CHECK(decoder->table.vkDeviceWaitIdle(decoder->handle));
    vkDestroyFence(device->handle, decoder->imported, NULL);
    decoder->table.vkDestroyFence(decoder->handle, decoder->exported, NULL);
    decoder->table.vkDestroyDevice(decoder->handle, NULL);
}

void decoder_signal(const struct decoder *decoder)
{
    CHECK(decoder->table.vkQueueSubmit(decoder->queue, 0, NULL, decoder->exported));
}
