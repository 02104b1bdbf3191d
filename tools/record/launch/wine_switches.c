#include "record/launch/wine_switches.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/wine_channels.h"
#include "record/launch/injection.h"
#include "util/alloc.h"
#include "util/message.h"

void wine_switches_enable_labels(void)
{
    /* DXVK takes one mode, not a list. */
    const char *mode = getenv("DXVK_DEBUG");

    if (mode && *mode && strcmp(mode, "markers") != 0)
        message("DXVK_DEBUG=%s: replaced by markers, for --labels", mode);
    setenv("DXVK_DEBUG", "markers", 1);
    injection_add_to_list("VKD3D_CONFIG", ",", "debug_utils");
}

void wine_queue_profile_begin(const struct folder *folder)
{
    char *path = xasprintf("%s/" VKD3D_PROFILE_NAME, folder->path);

    /* vkd3d-proton empties a file that is there, which so keeps its mode. */
    mknod(path, S_IFREG | 0600, 0);
    setenv("VKD3D_QUEUE_PROFILE", path, 1);
    setenv("VKD3D_QUEUE_PROFILE_ABSOLUTE", "1", 1);
    free(path);
}

void wine_queue_profile_end(const struct folder *folder)
{
    char *path = xasprintf("%s/" VKD3D_PROFILE_NAME, folder->path);
    struct stat status;

    if (!stat(path, &status) && !status.st_size)
        unlink(path);
    free(path);
}

int wine_log_begin(const struct folder *folder)
{
    char *path = xasprintf("%s/" WINE_LOG_NAME, folder->path);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        message("%s: cannot write: %s", path, strerror(errno));
    free(path);

    injection_add_to_list("WINEDEBUG", ",", WINE_CHANNELS);
    /* Proton then writes steam-APPID.log instead, with its version and DXVK's. */
    setenv("PROTON_LOG", "1", 0);
    setenv("PROTON_LOG_DIR", folder->path, 1);
    return fd;
}

void wine_log_end(const struct folder *folder, int fd)
{
    char *path = xasprintf("%s/" WINE_LOG_NAME, folder->path);

    if (lseek(fd, 0, SEEK_END))
        message("%s/" WINE_LOG_NAME ": holds the program's standard error", folder->name);
    else
        unlink(path);
    close(fd);
    free(path);
}
