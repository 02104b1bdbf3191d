/* The user's settings. docs/reference/layer.md lists them, and so does the manifest. Any thread may
 * call. */
#pragma once

#include "common/gate.h"

/* key, the rest of its variables' names, kind, member */
#define SETTINGS(X)                                                                                \
    X("dir", "DIR", FOLDER, folder)                                                                \
    X("labels", "LABELS", SWITCH, labels)                                                          \
    X("render_passes", "RENDER_PASSES", SWITCH, render_passes)                                     \
    X("timestamp_budget", "TIMESTAMP_BUDGET", PERCENT, budget_ppm)                                 \
    X("display_times", "DISPLAY_TIMES", SWITCH, display_times)                                     \
    X("present_wait", "PRESENT_WAIT", SWITCH, present_wait)                                        \
    X("present_timing", "PRESENT_TIMING", SWITCH, present_timing)                                  \
    X("buffer_kb", "BUFFER_KB", RING_KB, ring_size)                                                \
    X("keep_hitches", "KEEP_HITCHES", SWITCH, rules.keep_hitches)                                  \
    X("hitch_ms", "HITCH_MS", MILLISECONDS, hitch_ns)                                              \
    X("paused", "PAUSED", SWITCH, rules.paused)                                                    \
    X("delay", "DELAY", SECONDS, rules.delay_ns)                                                   \
    X("duration", "DURATION", SECONDS, rules.duration_ns)                                          \
    X("max_size", "MAX_SIZE", BYTES, rules.max_bytes)

struct settings {
    char folder[PATH_MAX]; /* absolute, or empty */
    uint32_t ring_size;    /* a power of two */
    bool labels;
    bool display_times, present_wait, present_timing;
    bool render_passes;
    int64_t budget_ppm; /* of a frame, for timestamps inside command buffers; 0 is no limit */
    int64_t hitch_ns;   /* a longer frame is a hitch; with 0, its neighbours decide */
    struct gate_rules rules;
};

struct settings settings_default(void);

/* An empty text changes nothing. Nor does a wrong key or text, of which the user is told once. */
void settings_set(struct settings *settings, const char *source, const char *key, const char *text);

/* Puts vk_layer_settings.txt over `base`, or over the defaults if that is NULL, and the environment
 * over both. */
struct settings settings_read(const struct settings *base);
