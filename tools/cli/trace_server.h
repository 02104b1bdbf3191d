/* Hands one file to the Perfetto UI, over HTTP on the loopback address. The file's name in the URL
 * is a secret, so that no other page and no other user can ask for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The only port that the UI's content security policy lets it fetch from. */
#define TRACE_SERVER_PORT 9001

struct trace_server {
    int socket;
    uint16_t port;
    char path[64];
};

/* Port 0 takes any that is free. Prints why it failed. */
bool trace_server_init(struct trace_server *server, uint16_t port);
void trace_server_finish(struct trace_server *server);

/* Answers requests until one has had the whole file, or `wait_s` have passed, and returns whether
 * one has. A download may take longer, as long as it moves. Only pages of `origin` may read it. */
bool trace_server_run(const struct trace_server *server, const char *origin, int file,
                      uint32_t wait_s);
