#include "itt/name.h"

#include <errno.h>
#include <stdlib.h>

#include "recorder/pthread_compat.h"
#include "recorder/recorder.h"
#include "util/handle_map.h"

static struct handle_map by_hash, by_id;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t last_id;

static uint64_t hash_text(uint32_t kind, const char *text, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325ull + kind;

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3ull;
    return hash | 1;
}

/* Where it finds none, it leaves in `key` a place that is free. */
static struct itt_name *find(uint64_t *key, uint32_t kind, const char *text, size_t length)
{
    for (struct itt_name *name; (name = handle_map_get(&by_hash, *key)); *key += 2) {
        if (name->kind == kind && !strncmp(name->text, text, length) && !name->text[length])
            return name;
    }
    return NULL;
}

static struct itt_name *add(uint64_t key, uint32_t kind, const char *text, size_t length)
{
    struct itt_name *name = calloc(1, sizeof(*name) + length + 1);

    if (!name)
        return NULL;
    name->kind = kind;
    name->id = ++last_id;
    memcpy(name->text, text, length);
    name->is_openmp = strstr(name->text, "$omp$");
    if (kind == NAME_STRING)
        name->string = (__itt_string_handle){.strA = name->text, .extra2 = name};
    else if (kind == NAME_DOMAIN)
        name->domain = (__itt_domain){.flags = 1, .nameA = name->text, .extra2 = name};
    else
        name->counter = (struct counter_handle){.type = (int)(kind - NAME_COUNTER), .own = name};

    if (handle_map_set(&by_id, name->id, (uintptr_t)name) &&
        handle_map_set(&by_hash, key, (uintptr_t)name))
        return name;
    handle_map_remove(&by_id, name->id);
    free(name);
    return NULL;
}

struct itt_name *name_intern(uint32_t kind, const char *text, size_t length)
{
    if (!text)
        return NULL;
    length = strnlen(text, length);

    uint64_t key = hash_text(kind, text, length);
    struct itt_name *name = find(&key, kind, text, length);
    if (name)
        return name;

    int error = errno;
    pthread_mutex_lock(&mutex);
    name = find(&key, kind, text, length);
    if (!name)
        name = add(key, kind, text, length);
    pthread_mutex_unlock(&mutex);
    errno = error;
    return name;
}

/* A handle's `extra2` is reserved for the collector. */
static struct itt_name *adopt(void **extra, uint32_t kind, const char *text)
{
    struct itt_name *name = __atomic_load_n(extra, __ATOMIC_ACQUIRE);

    if (!name && (name = name_intern(kind, text, recorder_text_length(text))))
        __atomic_store_n(extra, name, __ATOMIC_RELEASE);
    return name;
}

struct itt_name *name_of_string(__itt_string_handle *handle)
{
    return handle ? adopt(&handle->extra2, NAME_STRING, handle->strA) : NULL;
}

struct itt_name *name_of_domain(const __itt_domain *domain)
{
    return domain ? adopt((void **)&domain->extra2, NAME_DOMAIN, domain->nameA) : NULL;
}

struct itt_name *name_from_id(uint32_t id)
{
    return handle_map_get(&by_id, id);
}

/* If the record is dropped, the next use tries again. Two threads may both write it. */
uint32_t name_announce(struct itt_name *name, uint32_t generation)
{
    if (!name)
        return 0;
    if (atomic_load_explicit(&name->announced_in, memory_order_relaxed) == generation)
        return name->id;

    size_t length = recorder_text_length(name->text);
    struct sb_itt_name *record = recorder_reserve(SB_ITT_NAME, length + 1);
    if (record) {
        record->name = name->id;
        memcpy(record + 1, name->text, length);
        recorder_commit(record);
        name->announced_in = generation;
    }
    return name->id;
}

__itt_string_handle *qprof_string_handle_create(const char *text)
{
    struct itt_name *name = name_intern(NAME_STRING, text, text ? strlen(text) : 0);

    return name ? &name->string : NULL;
}

/* Older headers read a domain's flags without looking for NULL. */
__itt_domain *qprof_domain_create(const char *text)
{
    static __itt_domain disabled;
    struct itt_name *name = name_intern(NAME_DOMAIN, text, text ? strlen(text) : 0);

    return name ? &name->domain : &disabled;
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* A child keeps the names, so it must not be made while one is half added. */
static __attribute__((constructor)) void on_load(void)
{
    pthread_atfork(lock, unlock, unlock);
}
