/* configured FOLDER: gives the layer settings of each type through VK_EXT_layer_settings, and runs
 * a batch before and after the delay that it asks for. */
#include "programs/common/gpu.h"

#include <string.h>

#define LAYER "VK_LAYER_qprof"

/* As many programs do, it enables the extension wherever that is listed. */
static bool is_offered(void)
{
    VkExtensionProperties offered[128];
    uint32_t count = COUNT(offered);

    CHECK(volkInitialize());
    CHECK(vkEnumerateInstanceExtensionProperties(NULL, &count, offered));
    while (count &&
           strcmp(offered[count - 1].extensionName, VK_EXT_LAYER_SETTINGS_EXTENSION_NAME) != 0)
        count--;
    return count;
}

int main(int argc, char **argv)
{
    const VkLayerSettingEXT first[] = {
        {"VK_LAYER_other", "dir", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &(const char *){"other"}},
        {LAYER, "dir", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &argv[1]},
        {LAYER, "paused", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &(VkBool32){VK_FALSE}},
        {LAYER, "labels", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 0, NULL},
    };
    const VkLayerSettingEXT second[] = {
        {LAYER, "paused", VK_LAYER_SETTING_TYPE_UINT32_EXT, 1, &(uint32_t){1}},
        {LAYER, "delay", VK_LAYER_SETTING_TYPE_FLOAT32_EXT, 1, &(float){0.75f}},
        {LAYER, "max_size", VK_LAYER_SETTING_TYPE_UINT64_EXT, 1, &(uint64_t){1ull << 33}},
        {LAYER, "duration", VK_LAYER_SETTING_TYPE_INT32_EXT, 1, &(int32_t){-3}},
    };
    const VkStructureType type = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT;
    const VkLayerSettingsCreateInfoEXT more = {type, NULL, COUNT(second), second};
    const VkLayerSettingsCreateInfoEXT settings = {type, &more, COUNT(first), first};
    struct gpu gpu;

    REQUIRE(argc == 2);
    gpu_init(&gpu, &(struct gpu_options){
                       .instance_extensions =
                           is_offered() ? NAMES(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME) : NULL,
                       .instance_next = &settings,
                   });
    gpu_run(&gpu, &gpu.queues[0], 1, 1);
    sleep_ms(800);
    gpu_run(&gpu, &gpu.queues[0], 2, 1);
    gpu_finish(&gpu);
    return 0;
}
