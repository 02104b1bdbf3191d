/* The things that a program makes by name: strings, domains, counters and events. As ITT requires,
 * equal names give the same one, and none is ever freed. Any thread may call. Only making a new one
 * takes a lock.
 *
 * Until the collector is loaded, ittapi makes handles itself. Those get their name at first use. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "itt/hooks.h"

enum name_kind {
    NAME_STRING,
    NAME_DOMAIN,
    NAME_COUNTER, /* plus its __itt_metadata_type */
};

/* The start of what ittapi gives out as an __itt_counter. */
struct counter_handle {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    struct itt_name *_Atomic own; /* ittapi's `index`, which it sets to 0 */
};

struct itt_name {
    union {
        __itt_string_handle string;
        __itt_domain domain;
        struct counter_handle counter;
    };
    _Atomic uint64_t count; /* a counter's value */
    uint32_t kind, id;
    bool is_openmp; /* Intel's and LLVM's runtimes make a frame of each parallel region */
    _Atomic uint32_t announced_in;
    char text[];
};

/* All return NULL for NULL, and if memory ran out. `length` may include a NUL and more. */
struct itt_name *name_intern(uint32_t kind, const char *text, size_t length);
struct itt_name *name_of_string(__itt_string_handle *handle);
struct itt_name *name_of_domain(const __itt_domain *domain);
struct itt_name *name_from_id(uint32_t id);

/* Puts the text in the file of this generation of the process, once. Returns the id, or 0. */
uint32_t name_announce(struct itt_name *name, uint32_t generation);
