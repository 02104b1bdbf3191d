/* A library's one recorder: hooks put records in its rings, and its thread writes them out. It
 * knows nothing of Vulkan. Any thread may call. In a forked child it is off until held again, and
 * then writes a file of its own. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "common/settings.h"
#include "common/sideband.h"

/* How much of a name or label is kept. */
static inline size_t recorder_text_length(const char *text)
{
    return text ? strnlen(text, 1024) : 0;
}

struct recorder_client {
    const struct settings *settings; /* those of the first to hold the recorder count */
    void (*before_flush)(bool last); /* called on the recorder's thread */
    bool has_large_state;            /* which needs a ring as large as that of the events */
};

/* The thread runs while anyone holds the recorder. A library has one client. Returns false, and
 * holds nothing, if recording is impossible. */
bool recorder_hold(const struct recorder_client *client);
void recorder_release(void);

/* Returns the zeroed body of a record, which its tail follows, or NULL if the record is dropped.
 * Never blocks. Commit it at once. */
void *recorder_reserve(enum sb_type type, size_t tail_size);
void recorder_commit(void *body);

/* Copies a body, and a tail of `text_count` strings, of which any may be NULL. */
void recorder_write(enum sb_type type, const void *body, const char *const *texts,
                    size_t text_count);
