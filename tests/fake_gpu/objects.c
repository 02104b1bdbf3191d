#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define BUCKETS 4093

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct object *buckets[BUCKETS];

void lock(void)
{
    pthread_mutex_lock(&mutex);
}

void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void announce_change(void)
{
    pthread_cond_broadcast(&changed);
}

bool await_change(uint64_t deadline_ns)
{
    const struct timespec deadline = {(time_t)(deadline_ns / 1000000000),
                                      (long)(deadline_ns % 1000000000)};

    if (monotonic_ns() >= deadline_ns)
        return false;
    pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &deadline);
    return true;
}

void fatal(const char *fmt, ...)
{
    va_list args;

    fputs("fake-gpu: ", stderr);
    va_start(args, fmt);
    vfprintf(stderr, fmt, args);
    va_end(args);
    fputc('\n', stderr);
    abort();
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        fatal("out of memory");
    return memory;
}

void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;

    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

static struct object **bucket_of(const void *handle)
{
    return &buckets[(uintptr_t)handle % BUCKETS];
}

void *object_create(enum object_type type, const void *handle, size_t size)
{
    struct object *object = allocate(1, size), **bucket = bucket_of(handle);

    lock();
    *object = (struct object){*bucket, type, handle};
    *bucket = object;
    unlock();
    return object;
}

void *object_find(enum object_type type, const void *handle)
{
    lock();
    struct object *object = *bucket_of(handle);
    while (object && (object->handle != handle || object->type != type))
        object = object->next;
    unlock();
    if (!object)
        fatal("%p is not a live object of type %d, or has no loader data", handle, type);
    return object;
}

void object_destroy(void *data)
{
    struct object *object = data, **link = bucket_of(object->handle);

    lock();
    while (*link != object)
        link = &(*link)->next;
    *link = object->next;
    unlock();
    free(object);
}

void object_for_each(enum object_type type, void (*visit)(void *object, void *data), void *data)
{
    lock();
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct object *object = buckets[i], *next; object; object = next) {
            next = object->next;
            if (object->type == type)
                visit(object, data);
        }
    }
    unlock();
}
