/* A line for the user, on standard error. Any thread may call. */
#pragma once

/* Adds "qprof: " and the newline, and replaces control characters. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));
