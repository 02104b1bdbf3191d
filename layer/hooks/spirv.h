/* Reads what a shader's code says about itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The name of its source file, which points into `code`, or NULL. DXVK and vkd3d-proton put their
 * own name for the shader there. */
const char *spirv_source_name(const uint32_t *code, size_t size);
