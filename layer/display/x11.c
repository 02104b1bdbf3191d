/* The Present extension's CompleteNotify events, which a driver causes if it presents pixmaps. A
 * thread reads them on a connection of its own, so the game's is never touched. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/clock.h"
#include "display/display.h"
#include "display/library.h"
#include "display/source.h"
#include "recorder/worker.h"

/* How long the thread may outlive its swapchain. */
#define POLL_MS 100
/* An event for a present that is older than this is another swapchain's, or another library's. */
#define MAX_QUEUED 64

/* From the protocols, and as libxcb lays them out. */
enum {
    GENERIC_EVENT = 35,
    COMPLETE_NOTIFY = 1,
    COMPLETE_NOTIFY_MASK = 2,
    KIND_PIXMAP = 0,
    MODE_SKIP = 2,
};

struct __attribute__((packed)) complete_notify {
    uint8_t response_type, extension;
    uint16_t sequence;
    uint32_t length;
    uint16_t event_type;
    uint8_t kind, mode;
    uint32_t event, window, serial;
    uint64_t time_us;
    uint32_t full_sequence;
    uint64_t refresh_count;
};

struct extension_reply {
    uint8_t header[8];
    uint8_t present;
};

struct cookie {
    unsigned sequence;
};

struct library {
    xcb_connection_t *(*connect)(const char *, int *);
    void (*disconnect)(xcb_connection_t *);
    int (*connection_has_error)(xcb_connection_t *);
    int (*get_file_descriptor)(xcb_connection_t *);
    uint32_t (*generate_id)(xcb_connection_t *);
    int (*flush)(xcb_connection_t *);
    struct complete_notify *(*poll_for_event)(xcb_connection_t *);
    struct cookie (*query_extension)(xcb_connection_t *, uint16_t, const char *);
    struct extension_reply *(*query_extension_reply)(xcb_connection_t *, struct cookie, void *);
    struct cookie (*present_select_input)(xcb_connection_t *, uint32_t, uint32_t, uint32_t);
};

#define SYMBOL(name)                                                                               \
    {                                                                                              \
        "xcb_" #name, offsetof(struct library, name)                                               \
    }
static const struct library_symbol symbols[] = {
    SYMBOL(connect),
    SYMBOL(disconnect),
    SYMBOL(connection_has_error),
    SYMBOL(get_file_descriptor),
    SYMBOL(generate_id),
    SYMBOL(flush),
    SYMBOL(poll_for_event),
    SYMBOL(query_extension),
    SYMBOL(query_extension_reply),
    SYMBOL(present_select_input),
    {0},
};

struct x11_watch {
    struct display_watch base;
    struct library xcb;
    struct surface surface;
    char display_name[256];
    atomic_uint holders; /* the swapchain and the thread */
    atomic_bool is_stopped;
    _Atomic uint64_t frame_count;

    /* The thread's. */
    bool is_xwayland;
    uint64_t last_time_us, last_refresh_count;
};

static void release(struct x11_watch *watch)
{
    if (atomic_fetch_sub(&watch->holders, 1) == 1)
        free(watch);
}

static bool has_extension(const struct library *xcb, xcb_connection_t *connection, const char *name)
{
    struct extension_reply *reply = xcb->query_extension_reply(
        connection, xcb->query_extension(connection, (uint16_t)strlen(name), name), NULL);
    bool is_present = reply && reply->present;

    free(reply);
    return is_present;
}

/* The mean time of the refreshes since the last event, or 0. */
static uint32_t measure_refresh_ns(struct x11_watch *watch, const struct complete_notify *event)
{
    uint64_t ns = 0;

    if (watch->last_time_us && event->refresh_count > watch->last_refresh_count)
        ns = (event->time_us - watch->last_time_us) * 1000 /
             (event->refresh_count - watch->last_refresh_count);
    watch->last_time_us = event->time_us;
    watch->last_refresh_count = event->refresh_count;
    return ns < NS_PER_S ? (uint32_t)ns : 0;
}

/* Mesa's serial counts a swapchain's presents from 1. */
static void report_event(struct x11_watch *watch, const struct complete_notify *event)
{
    uint64_t frame_count = atomic_load(&watch->frame_count);
    uint32_t behind = (uint32_t)frame_count - event->serial;
    struct sb_display report = {
        .time_ns = now_ns(),
        .source = watch->is_xwayland ? SB_DISPLAY_XWAYLAND : SB_DISPLAY_X11,
    };

    if (behind >= MAX_QUEUED || behind >= frame_count)
        return;
    if (event->mode == MODE_SKIP) {
        report.flags = SB_DISPLAY_DISCARDED;
    } else {
        report.clock_ns = (uint64_t)report.time_ns;
        report.displayed_ns = event->time_us * 1000;
        report.refresh_ns = measure_refresh_ns(watch, event);
    }
    display_watch_report(&watch->base, frame_count - behind - 1, report);
}

/* $DISPLAY need not be the server that the game chose. */
static bool is_games_server(const struct x11_watch *watch, int fd)
{
    const struct socket_peer *games = &watch->surface.x_server;
    struct socket_peer peer;

    return socket_peer_read(&peer, fd) && peer.size == games->size &&
           !memcmp(&peer.address, &games->address, sizeof(peer.address));
}

static void read_events(struct x11_watch *watch, xcb_connection_t *connection)
{
    const struct library *xcb = &watch->xcb;
    struct pollfd socket = {xcb->get_file_descriptor(connection), POLLIN, 0};

    if (!is_games_server(watch, socket.fd) || !has_extension(xcb, connection, "Present"))
        return;
    watch->is_xwayland |= has_extension(xcb, connection, "XWAYLAND");
    xcb->present_select_input(connection, xcb->generate_id(connection), watch->surface.x_window,
                              COMPLETE_NOTIFY_MASK);
    xcb->flush(connection);

    while (!atomic_load(&watch->is_stopped) && !xcb->connection_has_error(connection)) {
        struct complete_notify *event = xcb->poll_for_event(connection);

        if (!event)
            poll(&socket, 1, POLL_MS);
        else if (event->response_type == GENERIC_EVENT && event->event_type == COMPLETE_NOTIFY &&
                 event->kind == KIND_PIXMAP && !atomic_load(&watch->is_stopped))
            report_event(watch, event);
        free(event);
    }
}

static void *run(void *data)
{
    struct x11_watch *watch = data;

    prctl(PR_SET_NAME, DISPLAY_THREAD_NAME);

    xcb_connection_t *connection = watch->xcb.connect(watch->display_name, NULL);
    if (!watch->xcb.connection_has_error(connection))
        read_events(watch, connection);
    watch->xcb.disconnect(connection);
    release(watch);
    return NULL;
}

static void start(struct display_watch *base)
{
    struct x11_watch *watch = (struct x11_watch *)base;

    atomic_store(&watch->holders, 2);
    if (!worker_start_thread(run, watch))
        atomic_store(&watch->holders, 1);
}

static void before_present(struct display_watch *base, uint64_t frame)
{
    atomic_store(&((struct x11_watch *)base)->frame_count, frame + 1);
}

/* The window's next events are its next swapchain's. */
static void stop(struct display_watch *base)
{
    atomic_store(&((struct x11_watch *)base)->is_stopped, true);
}

static void destroy(struct display_watch *base, bool is_abandoned)
{
    (void)is_abandoned;
    release((struct x11_watch *)base);
}

struct display_watch *x11_watch_create(const struct surface *surface)
{
    static const struct display_source source = {
        .start = start, .before_present = before_present, .stop = stop, .destroy = destroy};
    const char *name = getenv("DISPLAY"), *wayland = getenv("WAYLAND_DISPLAY");
    struct x11_watch *watch = calloc(1, sizeof(*watch));

    /* A driver that uses Present has loaded this, and libxcb's functions are found through it. */
    if (!watch || !name || !library_bind("libxcb-present.so.0", symbols, &watch->xcb)) {
        free(watch);
        return NULL;
    }
    watch->base.source = &source;
    watch->surface = *surface;
    watch->holders = 1;
    /* Xwayland has an extension of its name only since 23.1. */
    watch->is_xwayland = (wayland && *wayland) || display_is_gamescope();
    snprintf(watch->display_name, sizeof(watch->display_name), "%s", name);
    return &watch->base;
}
