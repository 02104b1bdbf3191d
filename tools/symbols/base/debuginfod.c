#include "symbols/base/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/message.h"

/* Loaded on demand, as libdw does it: it brings libcurl and some thirty libraries with it, which
 * a player who only records need neither have nor wait for. */
static struct {
    pthread_mutex_t lock; /* a client serves one thread at a time */
    bool tried;
    debuginfod_client *client;
    __typeof__(debuginfod_find_executable) *find_binary;
    __typeof__(debuginfod_find_debuginfo) *find_debug;
} library = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void load(void)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

    library.tried = true;
    if (!urls || !*urls)
        return;

    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!handle) {
        message("DEBUGINFOD_URLS is set, but cannot be used: %s", dlerror());
        return;
    }
    __typeof__(debuginfod_begin) *begin = dlsym(handle, "debuginfod_begin");
    library.find_binary = dlsym(handle, "debuginfod_find_executable");
    library.find_debug = dlsym(handle, "debuginfod_find_debuginfo");
    if (begin && library.find_binary && library.find_debug)
        library.client = begin();
}

char *debuginfod_fetch(const struct build_id *id, enum file_role role)
{
    char *path = NULL;
    int fd = -1;

    pthread_mutex_lock(&library.lock);
    if (!library.tried)
        load();
    if (library.client)
        fd = (role == FILE_BINARY ? library.find_binary
                                  : library.find_debug)(library.client, id->bytes, id->size, &path);
    pthread_mutex_unlock(&library.lock);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}
