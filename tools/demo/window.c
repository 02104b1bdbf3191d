#include "window.h"

#include "check.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool open_window(struct window *window, const char *display)
{
    static const char title[] = "qprof-demo";
    int screen_number;
    xcb_connection_t *connection = xcb_connect(display, &screen_number);

    if (xcb_connection_has_error(connection)) {
        xcb_disconnect(connection);
        return false;
    }
    xcb_screen_iterator_t screen = xcb_setup_roots_iterator(xcb_get_setup(connection));
    while (screen_number-- > 0)
        xcb_screen_next(&screen);

    window->extension = VK_KHR_XCB_SURFACE_EXTENSION_NAME;
    window->connection = connection;
    window->id = xcb_generate_id(connection);
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, window->id, screen.data->root, 0, 0,
                      WINDOW_SIZE, WINDOW_SIZE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT,
                      screen.data->root_visual, 0, NULL);
    xcb_change_property(connection, XCB_PROP_MODE_REPLACE, window->id, XCB_ATOM_WM_NAME,
                        XCB_ATOM_STRING, 8, sizeof(title) - 1, title);
    xcb_map_window(connection, window->id);
    xcb_flush(connection);
    return true;
}

static _Noreturn void exec_xvfb(int display_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(display_fd, STDOUT_FILENO);

    /* It complains about every display number that it finds taken. */
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    execlp("Xvfb", "Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp",
           "-extension", "GLX", (char *)NULL);
    _exit(127);
}

static bool open_private_window(struct window *window)
{
    char *display = window->display;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0 || (window->server = fork()) < 0)
        die("cannot start Xvfb: %s", strerror(errno));
    if (window->server == 0)
        exec_xvfb(ends[1]);
    close(ends[1]);

    /* Xvfb prints its display number once it takes connections. */
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        die("cannot start Xvfb: %s", strerror(errno));
    *display = ':';
    bool ready = fgets(display + 1, sizeof(window->display) - 1, output);
    fclose(output);
    display[strcspn(display, "\n")] = '\0';
    return ready && open_window(window, display);
}

void window_init(struct window *window, bool has_headless_surface)
{
    *window = (struct window){0};
    if (open_window(window, NULL))
        return;
    if (has_headless_surface)
        window->extension = VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME;
    else if (!open_private_window(window))
        die("nowhere to present: there is no X display, the driver has no headless surface, and "
            "Xvfb did not start (on Debian: apt install xvfb)");
}

void window_finish(struct window *window)
{
    if (window->connection)
        xcb_disconnect(window->connection);
    if (window->server) {
        kill(window->server, SIGTERM);
        waitpid(window->server, NULL, 0);
    }
}

VkSurfaceKHR window_create_surface(const struct window *window, VkInstance instance)
{
    VkSurfaceKHR surface;

    if (window->connection) {
        const VkXcbSurfaceCreateInfoKHR info = {
            .sType = VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
            .connection = window->connection,
            .window = window->id,
        };
        CHECK(vkCreateXcbSurfaceKHR(instance, &info, NULL, &surface));
    } else {
        const VkHeadlessSurfaceCreateInfoEXT info = {
            .sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT,
        };
        CHECK(vkCreateHeadlessSurfaceEXT(instance, &info, NULL, &surface));
    }
    return surface;
}
