#include "display/surface.h"

#include <stdlib.h>

#include "dispatch/instance.h"
#include "display/library.h"
#include "util/handle_map.h"

static struct handle_map surfaces;

const struct surface *surface_find(VkSurfaceKHR handle)
{
    return handle_map_get(&surfaces, HANDLE_BITS(handle));
}

bool socket_peer_read(struct socket_peer *peer, int fd)
{
    *peer = (struct socket_peer){.size = sizeof(peer->address)};
    return !getpeername(fd, (struct sockaddr *)&peer->address, &peer->size);
}

static void forget(VkSurfaceKHR handle)
{
    void *surface = handle_map_get(&surfaces, HANDLE_BITS(handle));

    handle_map_remove(&surfaces, HANDLE_BITS(handle));
    free(surface);
}

/* Without memory, the surface only goes without display times. */
static void remember(VkSurfaceKHR handle, const struct surface *surface)
{
    struct surface *copy = malloc(sizeof(*copy));

    forget(handle);
    if (!copy)
        return;
    *copy = *surface;
    if (!handle_map_set(&surfaces, HANDLE_BITS(handle), POINTER_BITS(copy)))
        free(copy);
}

static void remember_x11(VkSurfaceKHR handle, const char *soname, const char *fd_function,
                         void *connection, uint32_t window)
{
    const struct library_symbol symbols[] = {{fd_function, 0}, {0}};
    struct surface surface = {.x_window = window};
    int (*fd_of)(void *);

    if (connection && library_bind(soname, symbols, (void *)&fd_of) &&
        socket_peer_read(&surface.x_server, fd_of(connection)))
        remember(handle, &surface);
}

VkResult qprof_CreateWaylandSurfaceKHR(VkInstance handle, const VkWaylandSurfaceCreateInfoKHR *info,
                                       const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    VkResult result = instance_from(handle)->CreateWaylandSurfaceKHR(handle, info, allocator, out);

    if (result == VK_SUCCESS)
        remember(*out, &(struct surface){.wl_display = info->display,
                                         .wl_surface = (struct wl_proxy *)info->surface});
    return result;
}

VkResult qprof_CreateXcbSurfaceKHR(VkInstance handle, const VkXcbSurfaceCreateInfoKHR *info,
                                   const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    VkResult result = instance_from(handle)->CreateXcbSurfaceKHR(handle, info, allocator, out);

    if (result == VK_SUCCESS)
        remember_x11(*out, "libxcb.so.1", "xcb_get_file_descriptor", info->connection,
                     info->window);
    return result;
}

VkResult qprof_CreateXlibSurfaceKHR(VkInstance handle, const VkXlibSurfaceCreateInfoKHR *info,
                                    const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    VkResult result = instance_from(handle)->CreateXlibSurfaceKHR(handle, info, allocator, out);

    if (result == VK_SUCCESS)
        remember_x11(*out, "libX11.so.6", "XConnectionNumber", info->dpy, (uint32_t)info->window);
    return result;
}

void qprof_DestroySurfaceKHR(VkInstance handle, VkSurfaceKHR surface,
                             const VkAllocationCallbacks *allocator)
{
    if (surface)
        forget(surface);
    instance_from(handle)->DestroySurfaceKHR(handle, surface, allocator);
}
