/* I/O completion ports: which posted packet ended a wait. Wine logs no end of such a wait, so this
 * hands the packets out as a port would. A zeroed set is empty. */
#pragma once

#include "import/wine/objects.h"

struct wine_ports {
    VEC(struct wine_port) ports;
    struct map by_handle;
};

struct wine_port_wait {
    uint32_t thread;
    uint32_t most_packets;
    slice_id since; /* the first slice after it began */
    int64_t deadline_ns;
};

void wine_ports_finish(struct wine_ports *ports);

void wine_ports_post(struct wine_ports *ports, struct wine_handle handle, slice_id slice,
                     int64_t time_ns);
/* Returns whether a packet was there already. */
bool wine_ports_begin_wait(struct wine_ports *ports, struct wine_handle handle,
                           struct wine_port_wait wait);
/* Returns the post that ended the thread's wait, or 0. `woke_ns` is when the thread is known to
 * have run again, or INT64_MAX. */
slice_id wine_ports_end_wait(struct wine_ports *ports, struct wine_handle handle, uint32_t thread,
                             int64_t woke_ns);
