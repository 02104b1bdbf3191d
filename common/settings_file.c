#include "common/settings_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/notice.h"
#include "common/owned_file.h"

#define FILE_NAME "vk_layer_settings.txt"
#define KEY_PREFIX "qprof."
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACE " \t\r\f\v"
#define MAX_FILE_SIZE (4u << 20)

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && strchr(SPACE, end[-1]))
        *--end = '\0';
    return text + strspn(text, SPACE);
}

static char *unquote(char *text)
{
    size_t length = strlen(text);

    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static void apply_line(const struct settings_sink *sink, const char *path, char *line)
{
    line[strcspn(line, "#")] = '\0';

    char *key = trim(strsep(&line, "="));
    if (line && !strncmp(key, KEY_PREFIX, strlen(KEY_PREFIX)))
        sink->set(sink->context, path, key + strlen(KEY_PREFIX), unquote(trim(line)));
}

static void apply_text(const struct settings_sink *sink, const char *path, int fd, size_t size)
{
    char *text = calloc(size + 1, 1), *rest = text;

    if (text && read(fd, text, size) > 0) {
        if (!strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
            rest += strlen(BYTE_ORDER_MARK);
        while (rest)
            apply_line(sink, path, strsep(&rest, "\r\n"));
    }
    free(text);
}

static void apply_file(const struct settings_sink *sink, const char *path, bool is_named)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct statx status;

    if (fd < 0)
        return;
    if (!statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_UID | STATX_SIZE, &status) &&
        S_ISREG(status.stx_mode)) {
        /* In a directory such as /tmp, anyone could choose where the capture goes. */
        if (!is_named && status.stx_uid && status.stx_uid != geteuid())
            notice("%s: ignoring it, since it belongs to another user", path);
        else if (status.stx_size > MAX_FILE_SIZE)
            notice("%s: ignoring it, since it is larger than 4 MiB", path);
        else
            apply_text(sink, path, fd, (size_t)status.stx_size);
    }
    close(fd);
}

/* Khronos's layers read only the last of these that exists. */
void settings_files_read(const struct settings_sink *sink)
{
    const char *named = secure_getenv("VK_LAYER_SETTINGS_PATH");
    const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
    char path[PATH_MAX];

    if (getauxval(AT_SECURE))
        return;
    apply_file(sink, FILE_NAME, false);
    if (named && *named && format_path(path, "%s/" FILE_NAME, named)) {
        apply_file(sink, named, true);
        apply_file(sink, path, true);
    }
    if (data && *data
            ? format_path(path, "%s/vulkan/settings.d/" FILE_NAME, data)
            : home && format_path(path, "%s/.local/share/vulkan/settings.d/" FILE_NAME, home))
        apply_file(sink, path, false);
}
