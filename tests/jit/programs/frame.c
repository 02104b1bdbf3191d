/* Gives a script frames, which ITT marks. It is a plain library, and an addon for node and Java. */
#include <ittnotify.h>
#include <stddef.h>
#include <time.h>

void end_frame(void)
{
    static __itt_domain *domain;

    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
    if (domain)
        __itt_frame_end_v3(domain, NULL);
    else
        domain = __itt_domain_create("script");
    __itt_frame_begin_v3(domain, NULL);
}

void Java_Hitch_endFrame(void *env, void *class)
{
    end_frame();
}

/* Node-API is a stable ABI, so this needs none of node's headers. */
__attribute__((weak)) int napi_create_function(void *env, const char *name, size_t length,
                                               void *(*callback)(void *, void *), void *data,
                                               void **result);

static void *end_frame_from_node(void *env, void *call)
{
    end_frame();
    return NULL;
}

void *napi_register_module_v1(void *env, void *exports)
{
    napi_create_function(env, NULL, 0, end_frame_from_node, NULL, &exports);
    return exports;
}
