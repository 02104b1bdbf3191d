/* Tells shaders apart by a hash of their code. */
#pragma once

#include <stddef.h>

#include "common/sideband.h"
#include "util/vulkan_compat.h"

/* Describes a pipeline's stage, whether its code is in a module, inline or given by identifier. */
struct sb_operand shader_stage_operand(const VkPipelineShaderStageCreateInfo *stage);
