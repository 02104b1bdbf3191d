/* vk_layer_settings.txt, as vkconfig writes it and Khronos's layers read it. */
#pragma once

#include "common/settings.h"

void settings_files_apply(struct settings *settings);
