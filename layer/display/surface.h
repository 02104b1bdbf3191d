/* The window behind each VkSurfaceKHR. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "util/vulkan_compat.h"

struct socket_peer {
    struct sockaddr_storage address;
    socklen_t size;
};

struct surface {
    struct wl_display *wl_display; /* NULL unless it is Wayland's */
    struct wl_proxy *wl_surface;
    uint32_t x_window; /* 0 unless it is X11's */
    struct socket_peer x_server;
};

/* NULL for a surface of another kind. It lasts until the surface is destroyed. */
const struct surface *surface_find(VkSurfaceKHR handle);

bool socket_peer_read(struct socket_peer *peer, int fd);
