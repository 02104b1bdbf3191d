/* The small text files of /proc and /sys. Those that are read often are kept open, since opening
 * costs more than reading. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL_PATH(index) __attribute__((format(printf, index, (index) + 1)))

/* Returns a descriptor or -1, which the next three accept too. */
int kernel_file_open(const char *path_format, ...) KERNEL_PATH(1);
void kernel_file_close(int fd);
/* Reads the start of the file anew, and ends it with a NUL. Returns its length, or 0. */
size_t kernel_file_read(int fd, char *text, size_t size);
bool kernel_file_number(int fd, uint64_t *number);

/* The first line of a file that is read once. It is empty if there is none. */
struct kernel_line {
    char text[256];
};
struct kernel_line kernel_file_line(const char *path_format, ...) KERNEL_PATH(1);

/* What follows `key` on the first line that begins with it, or NULL. */
const char *kernel_text_find(const char *text, const char *key);
/* The number there, or 0. */
uint64_t kernel_text_number(const char *text, const char *key);
