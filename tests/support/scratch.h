/*
 * What a test owns: a folder, memory, and things to undo. All of it goes when the test ends, even
 * by failing. What is made outside a test, as in a group's set-up, lasts until the last test has
 * run. QPROF_TEST_KEEP=1 keeps the folders and prints their names.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* cmocka fixtures. Scopes nest. */
int scratch_begin(void **state);
int scratch_end(void **state);

/* Ends the outermost scope, and gives the exit status for that many failed tests. */
int scratch_exit(int failures);

/* Calls undo(data) at the end of the scope, latest first. */
void scratch_defer(void (*undo)(void *), void *data);

/* Zeroed. */
void *scratch_alloc(size_t size);

char *scratch_printf(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
char *scratch_vprintf(const char *fmt, va_list args) __attribute__((format(printf, 1, 0)));

/* The folder, in which any user may write. */
const char *scratch_dir(void);
const char *scratch_path(const char *name);

/* A path in the folder that no earlier call gave, such as .../3-capture. */
const char *scratch_unique_path(const char *name);

/* The whole file and a NUL after it. `size` may be NULL. */
char *scratch_read(const char *path, size_t *size);

/* Makes a file in the folder, and gives its path. */
const char *scratch_write(const char *name, const void *data, size_t size);
