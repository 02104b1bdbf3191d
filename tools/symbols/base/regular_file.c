#include "symbols/base/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "util/message.h"

int open_regular_file(const char *path)
{
    static atomic_bool has_warned;
    struct stat status;

    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return -1;

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == EMFILE && !atomic_exchange(&has_warned, true))
        message("%s: too many files are open, so code in it and in later ones has no names; raise "
                "the limit that `ulimit -Hn` shows",
                path);
    return fd;
}
