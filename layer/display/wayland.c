/* Presentation feedback (wp_presentation), on the game's connection but in a queue of the layer's.
 *
 * The layer never reads or flushes the socket: the driver's commit carries each request, and
 * whoever reads next queues the answers. It uses the display only inside calls in which the driver
 * does too, and the game's wl_surface only while the swapchain is being made. */
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "display/clock_pair.h"
#include "display/library.h"
#include "display/source.h"

#define MAX_PENDING 64

/* libwayland's ABI, from wayland-util.h. */
struct wl_message {
    const char *name, *signature;
    const struct wl_interface **types;
};

struct wl_interface {
    const char *name;
    int version, method_count;
    const struct wl_message *methods;
    int event_count;
    const struct wl_message *events;
};

struct wl_event_queue;
typedef void (*wl_handler)(void);

/* All are in libwayland 1.11. */
struct library {
    const struct wl_interface *registry_interface;
    struct wl_event_queue *(*display_create_queue)(struct wl_display *);
    int (*display_dispatch_queue_pending)(struct wl_display *, struct wl_event_queue *);
    void (*event_queue_destroy)(struct wl_event_queue *);
    struct wl_proxy *(*proxy_create_wrapper)(void *);
    void (*proxy_wrapper_destroy)(struct wl_proxy *);
    void (*proxy_set_queue)(struct wl_proxy *, struct wl_event_queue *);
    int (*proxy_add_listener)(struct wl_proxy *, const wl_handler *, void *);
    void (*proxy_marshal)(struct wl_proxy *, uint32_t, ...);
    struct wl_proxy *(*proxy_marshal_constructor_versioned)(struct wl_proxy *, uint32_t,
                                                            const struct wl_interface *, uint32_t,
                                                            ...);
    void (*proxy_destroy)(struct wl_proxy *);
};

#define SYMBOL(name)                                                                               \
    {                                                                                              \
        "wl_" #name, offsetof(struct library, name)                                                \
    }
static const struct library_symbol symbols[] = {
    SYMBOL(registry_interface),
    SYMBOL(display_create_queue),
    SYMBOL(display_dispatch_queue_pending),
    SYMBOL(event_queue_destroy),
    SYMBOL(proxy_create_wrapper),
    SYMBOL(proxy_wrapper_destroy),
    SYMBOL(proxy_set_queue),
    SYMBOL(proxy_add_listener),
    SYMBOL(proxy_marshal),
    SYMBOL(proxy_marshal_constructor_versioned),
    SYMBOL(proxy_destroy),
    {0},
};

enum opcode {
    DISPLAY_GET_REGISTRY = 1,
    REGISTRY_BIND = 0,
    PRESENTATION_DESTROY = 0,
    PRESENTATION_FEEDBACK = 1,
};

/* Version 1, in which a display with a variable rate has a refresh of 0. */
static const struct wl_interface *any_types[7];
static const struct wl_message feedback_events[] = {
    {"sync_output", "o", any_types},
    {"presented", "uuuuuuu", any_types},
    {"discarded", "", any_types},
};
static const struct wl_interface feedback_interface = {
    "wp_presentation_feedback", 1, 0, NULL, ARRAY_SIZE(feedback_events), feedback_events};

static const struct wl_interface *feedback_types[] = {NULL, &feedback_interface};
static const struct wl_message presentation_methods[] = {
    {"destroy", "", any_types},
    {"feedback", "on", feedback_types},
};
static const struct wl_message presentation_events[] = {{"clock_id", "u", any_types}};
static const struct wl_interface presentation_interface = {
    "wp_presentation",    1, ARRAY_SIZE(presentation_methods),
    presentation_methods, 1, presentation_events};

struct feedback {
    struct wayland_watch *watch;
    struct wl_proxy *proxy; /* NULL while this is free */
    uint64_t frame;
};

struct wayland_watch {
    struct display_watch base;
    struct library wl;
    struct wl_display *display;
    struct wl_event_queue *queue;
    struct wl_proxy *surface; /* a wrapper, which outlives the game's proxy */
    struct wl_proxy *registry, *presentation;
    clockid_t clock;
    struct feedback pending[MAX_PENDING];
    struct feedback *latest; /* of the present that is under way, or NULL */
};

static void release(struct feedback *feedback)
{
    if (feedback->proxy)
        feedback->watch->wl.proxy_destroy(feedback->proxy);
    feedback->proxy = NULL;
}

static void on_sync_output(void *data, struct wl_proxy *proxy, struct wl_proxy *output)
{
    (void)data, (void)proxy, (void)output;
}

static uint64_t read_clock(const void *clock)
{
    struct timespec now;

    return clock_gettime(*(const clockid_t *)clock, &now)
               ? 0
               : (uint64_t)(now.tv_sec * NS_PER_S + now.tv_nsec);
}

static void on_presented(void *data, struct wl_proxy *proxy, uint32_t seconds_high,
                         uint32_t seconds_low, uint32_t ns, uint32_t refresh_ns,
                         uint32_t sequence_high, uint32_t sequence_low, uint32_t flags)
{
    struct feedback *feedback = data;
    struct sb_display report = {
        .displayed_ns = ((uint64_t)seconds_high << 32 | seconds_low) * NS_PER_S + ns,
        .refresh_ns = refresh_ns,
        .source = SB_DISPLAY_WAYLAND,
    };

    (void)proxy, (void)sequence_high, (void)sequence_low, (void)flags;
    if (clock_pair_read(&report, read_clock, &feedback->watch->clock))
        display_watch_report(&feedback->watch->base, feedback->frame, report);
    release(feedback);
}

static void on_discarded(void *data, struct wl_proxy *proxy)
{
    struct feedback *feedback = data;
    struct sb_display report = {
        .time_ns = now_ns(), .source = SB_DISPLAY_WAYLAND, .flags = SB_DISPLAY_DISCARDED};

    (void)proxy;
    display_watch_report(&feedback->watch->base, feedback->frame, report);
    release(feedback);
}

static void on_clock_id(void *data, struct wl_proxy *proxy, uint32_t clock)
{
    (void)proxy;
    ((struct wayland_watch *)data)->clock = (clockid_t)clock;
}

static void on_global(void *data, struct wl_proxy *registry, uint32_t name, const char *interface,
                      uint32_t version)
{
    static const wl_handler listener[] = {(wl_handler)on_clock_id};
    struct wayland_watch *watch = data;

    (void)version;
    if (watch->presentation || strcmp(interface, presentation_interface.name) != 0)
        return;
    watch->presentation = watch->wl.proxy_marshal_constructor_versioned(
        registry, REGISTRY_BIND, &presentation_interface, 1, name, interface, 1, NULL);
    if (watch->presentation)
        watch->wl.proxy_add_listener(watch->presentation, listener, watch);
}

static void on_global_remove(void *data, struct wl_proxy *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

/* Thousands of frames may be discarded while one awaits its refresh. */
static struct feedback *find_free(struct wayland_watch *watch)
{
    for (size_t i = 0; i < MAX_PENDING; i++) {
        if (!watch->pending[i].proxy)
            return &watch->pending[i];
    }
    return NULL;
}

static void before_present(struct display_watch *base, uint64_t frame)
{
    static const wl_handler listener[] = {(wl_handler)on_sync_output, (wl_handler)on_presented,
                                          (wl_handler)on_discarded};
    struct wayland_watch *watch = (struct wayland_watch *)base;

    watch->latest = NULL;
    if (watch->wl.display_dispatch_queue_pending(watch->display, watch->queue) < 0 ||
        !watch->presentation)
        return;

    struct feedback *feedback = watch->latest = find_free(watch);
    if (!feedback)
        return;
    *feedback = (struct feedback){watch, NULL, frame};
    feedback->proxy = watch->wl.proxy_marshal_constructor_versioned(
        watch->presentation, PRESENTATION_FEEDBACK, &feedback_interface, 1, watch->surface, NULL);
    if (feedback->proxy)
        watch->wl.proxy_add_listener(feedback->proxy, listener, feedback);
}

/* With no commit of its own, the request would be answered with the time of the next. */
static void after_present(struct display_watch *base, uint64_t frame, bool queued)
{
    struct feedback *feedback = ((struct wayland_watch *)base)->latest;

    (void)frame;
    if (!queued && feedback)
        release(feedback);
}

static void disconnect(struct wayland_watch *watch)
{
    if (watch->base.swapchain)
        watch->wl.display_dispatch_queue_pending(watch->display, watch->queue);
    for (size_t i = 0; i < MAX_PENDING; i++)
        release(&watch->pending[i]);
    if (watch->presentation) {
        watch->wl.proxy_marshal(watch->presentation, PRESENTATION_DESTROY);
        watch->wl.proxy_destroy(watch->presentation);
    }
    if (watch->registry)
        watch->wl.proxy_destroy(watch->registry);
    if (watch->surface)
        watch->wl.proxy_wrapper_destroy(watch->surface);
    watch->wl.event_queue_destroy(watch->queue);
}

static void destroy(struct display_watch *base, bool is_abandoned)
{
    struct wayland_watch *watch = (struct wayland_watch *)base;

    if (watch->queue && !is_abandoned)
        disconnect(watch);
    free(watch);
}

static struct wl_proxy *wrap(struct wayland_watch *watch, void *proxy)
{
    struct wl_proxy *wrapper = watch->wl.proxy_create_wrapper(proxy);

    if (wrapper)
        watch->wl.proxy_set_queue(wrapper, watch->queue);
    return wrapper;
}

/* The driver's own round trips, as it makes the swapchain, bring the globals. */
static bool ask_for_globals(struct wayland_watch *watch)
{
    static const wl_handler listener[] = {(wl_handler)on_global, (wl_handler)on_global_remove};
    struct wl_proxy *display = wrap(watch, watch->display);

    if (!display)
        return false;
    watch->registry = watch->wl.proxy_marshal_constructor_versioned(
        display, DISPLAY_GET_REGISTRY, watch->wl.registry_interface, 1, NULL);
    watch->wl.proxy_wrapper_destroy(display);
    return watch->registry && !watch->wl.proxy_add_listener(watch->registry, listener, watch);
}

struct display_watch *wayland_watch_create(const struct surface *surface)
{
    static const struct display_source source = {
        .before_present = before_present, .after_present = after_present, .destroy = destroy};
    struct wayland_watch *watch = calloc(1, sizeof(*watch));

    if (!watch)
        return NULL;
    watch->base.source = &source;
    watch->display = surface->wl_display;
    watch->clock = CLOCK_MONOTONIC;
    if (library_bind("libwayland-client.so.0", symbols, &watch->wl))
        watch->queue = watch->wl.display_create_queue(watch->display);
    if (watch->queue)
        watch->surface = wrap(watch, surface->wl_surface);
    if (watch->surface && ask_for_globals(watch))
        return &watch->base;
    destroy(&watch->base, false);
    return NULL;
}
