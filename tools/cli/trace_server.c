#include "cli/trace_server.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* A browser opens connections that it may never use, so none is waited for alone. */
#define MOST_CLIENTS 16

struct client {
    size_t size;
    char request[8192];
};

struct service {
    const struct trace_server *server;
    const char *origin;
    int file;
    struct timeval patience;                 /* with a client that takes no more */
    struct pollfd sockets[MOST_CLIENTS + 1]; /* the last one listens */
    struct client clients[MOST_CLIENTS];
    size_t accepted;
};

bool trace_server_init(struct trace_server *server, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    uint64_t secret[2];

    server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server->socket < 0 ||
        setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(server->socket, (struct sockaddr *)&address, size) ||
        listen(server->socket, MOST_CLIENTS) ||
        getsockname(server->socket, (struct sockaddr *)&address, &size) ||
        getrandom(secret, sizeof(secret), 0) != sizeof(secret)) {
        message("127.0.0.1:%u: cannot listen: %s%s", port, strerror(errno),
                errno == EADDRINUSE ? "; is another `qprof open` or a trace_processor running?"
                                    : "");
        trace_server_finish(server);
        return false;
    }
    server->port = ntohs(address.sin_port);
    snprintf(server->path, sizeof(server->path), "/%016" PRIx64 "%016" PRIx64 "/qprof.pftrace",
             secret[0], secret[1]);
    return true;
}

void trace_server_finish(struct trace_server *server)
{
    if (server->socket >= 0)
        close(server->socket);
}

static void send_head(const struct service *service, int socket, const char *status, off_t size)
{
    dprintf(socket,
            "HTTP/1.1 %s\r\nAccess-Control-Allow-Origin: %s\r\n"
            "Access-Control-Allow-Private-Network: true\r\n"
            "Content-Type: application/octet-stream\r\nContent-Length: %jd\r\n"
            "Cache-Control: no-store\r\nConnection: close\r\n\r\n",
            status, service->origin, (intmax_t)size);
}

static bool asks_for_file(const struct service *service, const char *request, const char *method)
{
    char *start = xasprintf("%s %s HTTP/", method, service->server->path);
    bool matches = !strncmp(request, start, strlen(start));

    free(start);
    return matches;
}

/* Returns whether the whole file went out. */
static bool answer(const struct service *service, int socket, const char *request)
{
    struct stat status = {0};
    off_t sent = 0;

    if (asks_for_file(service, request, "OPTIONS")) {
        send_head(service, socket, "200 OK", 0);
        return false;
    }
    /* This includes the UI's POST /status, by which it looks for a trace processor. */
    if (!asks_for_file(service, request, "GET") || fstat(service->file, &status)) {
        send_head(service, socket, "404 Not Found", 0);
        return false;
    }
    send_head(service, socket, "200 OK", status.st_size);
    while (sent < status.st_size) {
        if (sendfile(socket, service->file, &sent, (size_t)(status.st_size - sent)) <= 0)
            return false;
    }
    return true;
}

static void hang_up(struct pollfd *socket)
{
    if (socket->fd >= 0)
        close(socket->fd);
    socket->fd = -1;
}

static bool read_request(struct service *service, size_t index)
{
    struct pollfd *socket = &service->sockets[index];
    struct client *client = &service->clients[index];
    ssize_t size = recv(socket->fd, client->request + client->size,
                        sizeof(client->request) - client->size - 1, 0);
    bool done = false;

    if (size > 0) {
        client->size += (size_t)size;
        client->request[client->size] = '\0';
        if (strstr(client->request, "\r\n\r\n"))
            done = answer(service, socket->fd, client->request);
        else if (client->size + 1 < sizeof(client->request))
            return false;
    }
    hang_up(socket);
    return done;
}

/* The oldest client makes room. */
static void accept_client(struct service *service)
{
    int socket = accept4(service->server->socket, NULL, NULL, SOCK_CLOEXEC);

    if (socket >= 0) {
        size_t index = service->accepted++ % MOST_CLIENTS;
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &service->patience, sizeof(service->patience));
        hang_up(&service->sockets[index]);
        service->sockets[index].fd = socket;
        service->clients[index].size = 0;
    }
}

static bool await_sockets(struct service *service, int64_t deadline_ns)
{
    int64_t left_ms = (deadline_ns - time_now_ns(CLOCK_MONOTONIC)) / NS_PER_MS;
    int count = left_ms > 0 ? poll(service->sockets, MOST_CLIENTS + 1, (int)left_ms) : 0;

    if (count < 0)
        message("127.0.0.1:%u: %s", service->server->port, strerror(errno));
    return count > 0;
}

bool trace_server_run(const struct trace_server *server, const char *origin, int file,
                      uint32_t wait_s)
{
    int64_t deadline_ns = time_now_ns(CLOCK_MONOTONIC) + (int64_t)wait_s * NS_PER_S;
    struct service *service = xcalloc(1, sizeof(*service));
    bool done = false;

    service->server = server;
    service->origin = origin;
    service->file = file;
    service->patience.tv_sec = wait_s;
    for (size_t i = 0; i <= MOST_CLIENTS; i++)
        service->sockets[i] = (struct pollfd){i < MOST_CLIENTS ? -1 : server->socket, POLLIN, 0};

    signal(SIGPIPE, SIG_IGN);
    while (!done && await_sockets(service, deadline_ns)) {
        for (size_t i = 0; i < MOST_CLIENTS && !done; i++)
            done = service->sockets[i].revents && read_request(service, i);
        if (service->sockets[MOST_CLIENTS].revents)
            accept_client(service);
    }
    for (size_t i = 0; i < MOST_CLIENTS; i++)
        hang_up(&service->sockets[i]);
    free(service);
    return done;
}
