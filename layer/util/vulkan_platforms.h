/* Vulkan's surfaces, without the headers of the window systems, which the layer does not need. */
#pragma once

#include "util/vulkan_compat.h"

struct wl_display;
struct wl_surface;
typedef struct xcb_connection_t xcb_connection_t;
typedef uint32_t xcb_window_t, xcb_visualid_t;
typedef struct XDisplay Display;
typedef unsigned long Window, VisualID;

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>
