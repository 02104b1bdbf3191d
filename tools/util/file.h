/* Whole files in, and whole files out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Allows as many open files as the system does. Programs that are started later inherit that. */
void file_limit_raise(void);

/* A regular file, mapped read-only. It borrows `path`. */
struct input_file {
    const char *path;
    const void *bytes;
    size_t size;
    bool mapped;      /* or else the bytes are someone else's */
    bool is_unpacked; /* so the file at `path`, if there is one, has other bytes */
};

/* Returns NULL, or why the file cannot be read. Never blocks on a pipe or a device. */
const char *input_file_init(struct input_file *file, const char *path);
/* The same for a file that is open already, and may be closed afterwards. */
const char *input_file_init_open(struct input_file *file, const char *path, int fd);
void input_file_finish(struct input_file *file);
/* Whether `qprof record` is still writing it. */
bool input_file_is_growing(const struct input_file *file);
/* Takes the bytes from `begin` to `end` out of the process's memory, until they are read again. */
void input_file_release(const struct input_file *file, size_t begin, size_t end);

/* A file that takes its name only once it is whole. It replaces a link to a file rather than write
 * through it. A pipe, a device or "-", for standard output, is written directly. It borrows `path`.
 * One thread at a time may use the stream. */
struct output_file {
    const char *path;
    char *temporary_path;
    FILE *stream;
    bool nameless; /* so that nothing is left if the process is killed */
};

/* Both print what went wrong and return false. After a successful init, call finish once: it puts
 * the file in place if `keep` is set and every write succeeded, and otherwise removes it. */
bool output_file_init(struct output_file *file, const char *path);
bool output_file_finish(struct output_file *file, bool keep);
