/* What qprof tells the user: one line on standard error, which starts "qprof: " and names the
 * object and then the cause. Control characters in it are escaped. Any thread may call. */
#pragma once

#include <stdbool.h>

/* Of the calling thread alone. One that works for another takes over its setting. */
void message_mute(bool is_muted);
bool message_is_muted(void);

void message(const char *format, ...) __attribute__((format(printf, 1, 2)));
