/* Somewhere to present: a window on the user's X display, or else a headless surface, or else a
 * window on an Xvfb of our own. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <volk.h>

#define WINDOW_SIZE 400

struct window {
    const char *extension;        /* the instance extension that its surface needs */
    xcb_connection_t *connection; /* NULL if headless */
    xcb_window_t id;
    pid_t server;     /* our Xvfb, or 0 */
    char display[16]; /* its name, or empty */
};

void window_init(struct window *window, bool has_headless_surface);
void window_finish(struct window *window);

/* The caller destroys it, before the window. */
VkSurfaceKHR window_create_surface(const struct window *window, VkInstance instance);
