/* Environment variables that slow a game down for the sake of debugging. */
#pragma once

/* Calls `add` with "validation_switch" or "logging_switch", and the name of a variable that turns
 * that on. Their values may hold paths, and are not passed on. */
void debug_switches_read(void (*add)(void *data, const char *key, const char *value), void *data);
