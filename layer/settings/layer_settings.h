/* The settings that a program gives through VK_EXT_layer_settings. */
#pragma once

#include "common/settings.h"

/* `chain` is the pNext of a VkInstanceCreateInfo. */
void layer_settings_apply(struct settings *settings, const void *chain);
