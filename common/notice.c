#include "common/notice.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Not through stderr, whose lock the game may hold. */
void notice(const char *format, ...)
{
    char line[PATH_MAX + 256] = "qprof: ";
    size_t length = strlen(line);
    va_list args;

    va_start(args, format);
    vsnprintf(line + length, sizeof(line) - length - 1, format, args);
    va_end(args);
    for (; line[length]; length++) {
        if ((unsigned char)line[length] < 0x20 || line[length] == 0x7f)
            line[length] = '?';
    }
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}
