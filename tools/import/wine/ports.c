#include "import/wine/ports.h"

#include "util/alloc.h"

/* Beyond this, the one that has waited longest is forgotten. */
#define MAX_WAITERS 1024

struct waiter {
    struct wine_port_wait wait;
    slice_id packet;
};

struct wine_port {
    VEC(struct waiter) waiters; /* oldest first */
    VEC(slice_id) packets;      /* that found no waiter */
    size_t taken;               /* of those */
};

void wine_ports_finish(struct wine_ports *ports)
{
    vec_foreach (port, &ports->ports) {
        vec_finish(&port->waiters);
        vec_finish(&port->packets);
    }
    vec_finish(&ports->ports);
    map_finish(&ports->by_handle);
}

static struct wine_port *get(struct wine_ports *ports, struct wine_handle handle)
{
    if (!map_get(&ports->by_handle, handle.handle, handle.pid)) {
        vec_push(&ports->ports, (struct wine_port){0});
        map_put(&ports->by_handle, handle.handle, handle.pid, (uint32_t)ports->ports.count);
    }
    return &ports->ports.items[map_get(&ports->by_handle, handle.handle, handle.pid) - 1];
}

static void remove_waiter(struct wine_port *port, struct waiter *waiter)
{
    memmove(waiter, waiter + 1, (size_t)(vec_last(&port->waiters) - waiter) * sizeof(*waiter));
    port->waiters.count--;
}

void wine_ports_post(struct wine_ports *ports, struct wine_handle handle, slice_id slice,
                     int64_t time_ns)
{
    struct wine_port *port = get(ports, handle);

    vec_foreach (waiter, &port->waiters) {
        if (!waiter->packet && time_ns < waiter->wait.deadline_ns) {
            waiter->packet = slice;
            return;
        }
    }
    vec_push(&port->packets, slice);
}

bool wine_ports_begin_wait(struct wine_ports *ports, struct wine_handle handle,
                           struct wine_port_wait wait)
{
    struct wine_port *port = get(ports, handle);
    size_t count = MIN(port->packets.count - port->taken, wait.most_packets);

    if (port->waiters.count == MAX_WAITERS)
        remove_waiter(port, port->waiters.items);
    vec_push(&port->waiters, (struct waiter){wait, count ? port->packets.items[port->taken] : 0});
    port->taken += count;
    return count;
}

/* Wines differ in which waiter they wake. One that woke has had the packet that another got here.
 */
static slice_id take_from_other(struct wine_port *port, slice_id since)
{
    vec_foreach (other, &port->waiters) {
        slice_id packet = other->packet;
        if (packet >= MAX(since, other->wait.since)) {
            other->packet = 0;
            return packet;
        }
    }
    return 0;
}

slice_id wine_ports_end_wait(struct wine_ports *ports, struct wine_handle handle, uint32_t thread,
                             int64_t woke_ns)
{
    struct wine_port *port = get(ports, handle);

    vec_foreach (waiter, &port->waiters) {
        if (waiter->wait.thread != thread)
            continue;

        slice_id packet = waiter->packet;
        if (!packet && woke_ns < waiter->wait.deadline_ns)
            packet = take_from_other(port, waiter->wait.since);
        remove_waiter(port, waiter);
        return packet;
    }
    return 0;
}
