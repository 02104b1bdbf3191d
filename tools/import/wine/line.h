/* Splits a line of Wine's log, `[SECONDS.FRACTION:][PID:]TID:class:channel:function message`. */
#pragma once

#include "util/cursor.h"

struct wine_line {
    int64_t time_ns; /* on Wine's clock */
    bool timed;      /* it has both a time and a thread */
    bool coarse;     /* the time is the tick count, and so up to WINE_TICK_NS early */
    uint32_t pid, tid;
    struct cursor function, message;
};

/* wineserver sets the tick count every 16 ms, and later when it is busy. */
#define WINE_TICK_NS 30000000
/* It starts again every 49.7 days. */
#define WINE_TICK_PERIOD_NS (1000000ll << 32)

/* Finds the first of Wine's lines in `text`, where other output may have left something before it.
 * `near_ns` is the time of the line before, by which stray digits are told from the time. */
bool wine_line_find(struct cursor text, int64_t near_ns, struct wine_line *line);
/* The same, for lines with a time only. */
bool wine_line_find_timed(struct cursor text, int64_t near_ns, struct wine_line *line);

/* Whether two lines that follow each other are too far apart to go unchecked. */
bool wine_time_leaps(int64_t from_ns, int64_t to_ns);
