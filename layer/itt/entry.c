/* Each static copy of ittapi in a process calls __itt_api_init() once, to have its function
 * pointers filled. ittapi installs no header for what it passes, so the layout is repeated here as
 * far as it is used. It has not changed since 2010. */
#include <pthread.h>
#include <string.h>

#include "itt/hooks.h"

#define CLIENT_MAGIC "\xed\xab\xab\xec\x0d\xee\xda\x30"
#define OLD_LAYOUT_BUILD 20101001

struct client_function {
    const char *name;
    void (**pointer)(void);
    void (*initial)(void);
    void (*absent)(void);
    int group;
};

struct client {
    char magic[8];
    unsigned long major, minor, build;
    long flags[3];
    pthread_mutex_t mutex;
    void *library, *error_handler, *library_path;
    const struct client_function *functions; /* up to one with no name */
};

static const struct {
    const char *name;
    void (*function)(void);
} hooks[] = {
#define X(name) {"__itt_" #name, (void (*)(void))qprof_##name},
    ITT_HOOKS(X) NEW_ITT_HOOKS(X)
#undef X
};

void initialize_client(const struct client *client, int groups) __asm__("__itt_api_init");

/* Until a pointer is set, it leads back into ittapi's initialization. */
__attribute__((visibility("default"))) void initialize_client(const struct client *client,
                                                              int groups)
{
    if (memcmp(client->magic, CLIENT_MAGIC, sizeof(client->magic)) != 0 ||
        client->build <= OLD_LAYOUT_BUILD)
        return;

    for (const struct client_function *wanted = client->functions; wanted->name; wanted++) {
        void (*function)(void) = wanted->absent;

        for (size_t i = 0; wanted->group & groups && i < sizeof(hooks) / sizeof(*hooks); i++) {
            if (!strcmp(hooks[i].name, wanted->name))
                function = hooks[i].function;
        }
        __atomic_store_n(wanted->pointer, function, __ATOMIC_RELEASE);
    }
}
