#include "record/machine/kernel_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

__attribute__((format(printf, 1, 0))) static int open_path(const char *path_format, va_list args)
{
    char *path = xvasprintf(path_format, args);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    free(path);
    return fd;
}

int kernel_file_open(const char *path_format, ...)
{
    va_list args;

    va_start(args, path_format);
    int fd = open_path(path_format, args);
    va_end(args);
    return fd;
}

void kernel_file_close(int fd)
{
    if (fd >= 0)
        close(fd);
}

size_t kernel_file_read(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? 0 : pread(fd, text, size - 1, 0);

    text[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

bool kernel_file_number(int fd, uint64_t *number)
{
    char text[32], *end;

    kernel_file_read(fd, text, sizeof(text));
    *number = strtoull(text, &end, 10);
    return end != text && *text != '-';
}

struct kernel_line kernel_file_line(const char *path_format, ...)
{
    struct kernel_line line;
    va_list args;

    va_start(args, path_format);
    int fd = open_path(path_format, args);
    va_end(args);

    kernel_file_read(fd, line.text, sizeof(line.text));
    kernel_file_close(fd);
    line.text[strcspn(line.text, "\n")] = '\0';
    return line;
}

const char *kernel_text_find(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        if (at == text || at[-1] == '\n')
            return at + strlen(key);
    }
    return NULL;
}

uint64_t kernel_text_number(const char *text, const char *key)
{
    const char *value = kernel_text_find(text, key);

    return value ? strtoull(value, NULL, 10) : 0;
}
