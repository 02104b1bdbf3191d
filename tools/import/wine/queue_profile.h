/* Reads the file that vkd3d-proton writes under VKD3D_QUEUE_PROFILE. */
#pragma once

#include "import/base/reader.h"

extern const struct reader queue_profile_reader;
