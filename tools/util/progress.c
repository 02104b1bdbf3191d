#include "util/progress.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/time.h"

#define QUIET_NS NS_PER_S
#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_WIDTH 24
#define MARKER_WIDTH 3
#define USUAL_COLUMNS 80
#define ERASE_LINE "\r\x1b[K"

/* A thread draws it, so that it also moves while a library reads a large debug file. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool is_running;
    int64_t begin_ns; /* of the first step ever */
    struct progress_label label;
    uint64_t total;
    _Atomic uint64_t done;
    atomic_bool is_drawn; /* under the lock of stderr, which ThreadSanitizer does not see */
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static _Thread_local bool has_left;

void progress_leave(void)
{
    has_left = true;
}

void progress_erase(void)
{
    if (bar.is_drawn)
        fputs(ERASE_LINE, stderr);
    bar.is_drawn = false;
}

static void draw(int64_t elapsed_ns)
{
    double share = bar.total ? (double)MIN(bar.done, bar.total) / (double)bar.total : 0;
    char cells[BAR_WIDTH + 1] = "", line[sizeof(bar.label) + 64];
    struct winsize size = {0};

    memset(cells, ' ', BAR_WIDTH);
    if (bar.total)
        memset(cells, '=', (size_t)(share * BAR_WIDTH));
    else
        memset(cells + elapsed_ns / REDRAW_NS % (BAR_WIDTH - MARKER_WIDTH + 1), '=', MARKER_WIDTH);
    snprintf(line, sizeof(line), "[%s] %3d s  %s", cells, (int)(elapsed_ns / NS_PER_S),
             bar.label.text);

    /* A line that wraps cannot be erased, so it is kept to what takes one column for a byte. */
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    for (char *at = line; *at; at++)
        *at = (char)(*at >= ' ' && *at <= '~' ? *at : '?');
    flockfile(stderr);
    fprintf(stderr, ERASE_LINE "%.*s", (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1, line);
    bar.is_drawn = true;
    funlockfile(stderr);
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

static void *run(void *unused)
{
    pthread_mutex_lock(&bar.lock);
    while (bar.is_running) {
        int64_t due_ns = time_now_ns(CLOCK_MONOTONIC) + REDRAW_NS;
        struct timespec due = {due_ns / NS_PER_S, due_ns % NS_PER_S};

        if (pthread_cond_clockwait(&bar.ended, &bar.lock, CLOCK_MONOTONIC, &due) &&
            due_ns - bar.begin_ns >= QUIET_NS && !is_in_background())
            draw(due_ns - bar.begin_ns);
    }
    pthread_mutex_unlock(&bar.lock);
    return unused;
}

static bool has_terminal(void)
{
    const char *kind = getenv("TERM");

    return isatty(STDERR_FILENO) && kind && *kind && strcmp(kind, "dumb") != 0;
}

void progress_step(uint64_t total, const char *format, ...)
{
    va_list args;

    if (has_left)
        return;
    pthread_mutex_lock(&bar.lock);
    va_start(args, format);
    vsnprintf(bar.label.text, sizeof(bar.label.text), format, args);
    va_end(args);
    bar.total = total;
    bar.done = 0;
    if (!bar.begin_ns)
        bar.begin_ns = time_now_ns(CLOCK_MONOTONIC);
    if (!bar.is_running && has_terminal())
        bar.is_running = !pthread_create(&bar.thread, NULL, run, NULL);
    pthread_mutex_unlock(&bar.lock);
}

struct progress_label progress_label(void)
{
    pthread_mutex_lock(&bar.lock);
    struct progress_label label = bar.label;
    pthread_mutex_unlock(&bar.lock);
    return label;
}

void progress_set(uint64_t done)
{
    if (!has_left)
        atomic_store_explicit(&bar.done, done, memory_order_relaxed);
}

void progress_end(void)
{
    if (has_left)
        return;

    bool was_running = bar.is_running;
    pthread_mutex_lock(&bar.lock);
    bar.is_running = false;
    *bar.label.text = '\0';
    pthread_mutex_unlock(&bar.lock);
    if (!was_running)
        return;
    pthread_cond_signal(&bar.ended);
    pthread_join(bar.thread, NULL);

    flockfile(stderr);
    progress_erase();
    funlockfile(stderr);
}
