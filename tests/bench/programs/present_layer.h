/* A Vulkan layer that calls one function before each present. It serves one device at a time. */
#pragma once

/* The library that links present_layer.c defines this. Any thread may call it. */
void before_present(void);
