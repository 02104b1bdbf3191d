#include "settings/layer_settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/chain.h"

#define TEXT_SIZE 32

/* printf() would take its decimal point from the game's locale. */
static void print_real(char text[static TEXT_SIZE], double value)
{
    bool in_range = value >= 0 && value < 1e12;
    uint64_t millionths = in_range ? (uint64_t)(value * 1e6 + 0.5) : 0;

    if (!in_range)
        snprintf(text, TEXT_SIZE, "%g", value);
    else if (millionths % 1000000)
        snprintf(text, TEXT_SIZE, "%" PRIu64 ".%06" PRIu64, millionths / 1000000,
                 millionths % 1000000);
    else
        snprintf(text, TEXT_SIZE, "%" PRIu64, millionths / 1000000);
}

static const char *text_of(const VkLayerSettingEXT *setting, char text[static TEXT_SIZE])
{
    const void *value = setting->pValues;

    *text = '\0';
    if (setting->type == VK_LAYER_SETTING_TYPE_STRING_EXT && *(const char *const *)value)
        return *(const char *const *)value;
    if (setting->type == VK_LAYER_SETTING_TYPE_BOOL32_EXT)
        return *(const VkBool32 *)value ? "1" : "0";
    if (setting->type == VK_LAYER_SETTING_TYPE_INT32_EXT)
        snprintf(text, TEXT_SIZE, "%" PRId32, *(const int32_t *)value);
    else if (setting->type == VK_LAYER_SETTING_TYPE_INT64_EXT)
        snprintf(text, TEXT_SIZE, "%" PRId64, *(const int64_t *)value);
    else if (setting->type == VK_LAYER_SETTING_TYPE_UINT32_EXT)
        snprintf(text, TEXT_SIZE, "%" PRIu32, *(const uint32_t *)value);
    else if (setting->type == VK_LAYER_SETTING_TYPE_UINT64_EXT)
        snprintf(text, TEXT_SIZE, "%" PRIu64, *(const uint64_t *)value);
    else if (setting->type == VK_LAYER_SETTING_TYPE_FLOAT32_EXT)
        print_real(text, *(const float *)value);
    else if (setting->type == VK_LAYER_SETTING_TYPE_FLOAT64_EXT)
        print_real(text, *(const double *)value);
    return text;
}

/* The extension lets several of its structures be chained, and the first of a setting wins. */
void layer_settings_apply(struct settings *settings, const void *chain)
{
    const VkLayerSettingsCreateInfoEXT *info =
        chain_find(chain, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT);
    char text[TEXT_SIZE];

    if (!info)
        return;
    layer_settings_apply(settings, info->pNext);
    for (uint32_t i = info->settingCount; i-- > 0;) {
        const VkLayerSettingEXT *setting = &info->pSettings[i];
        if (setting->valueCount && !strcmp(setting->pLayerName, "VK_LAYER_qprof"))
            settings_set(settings, "VK_EXT_layer_settings", setting->pSettingName,
                         text_of(setting, text));
    }
}
