/* From an address in a module to its function, inlined functions, files and lines. Names come from
 * what a capture stored, and from the files on this machine. Not thread-safe. */
#pragma once

#include "symbols/modules/module.h"
#include "symbols/names/kernel.h"
#include "symbols/names/msvc_demangle.h"

/* The strings are in the `strings` of the struct names. */
struct source_frame {
    string_id function; /* demangled; 0 if it has no name */
    string_id file;
    uint32_t line;
};

struct location {
    bool has_address;        /* without it, the next two are the offset */
    bool is_spin;            /* only a capture knows; see record/notes/spins.h */
    uint64_t address;        /* by which the module's symbols know it */
    uint64_t function_start; /* `address`, if nothing says where the function starts */
    uint32_t first_frame;    /* in `frames`: the function, then those inlined into it */
    uint32_t frame_count;    /* 0 if nothing is known */
};

struct names {
    struct modules modules;
    struct strtab strings;
    VEC(struct source_frame) frames;

    VEC(struct location) stored;
    struct map stored_ids, function_ids;
    VEC(struct module_names *) by_module;
    struct kernel_symbols *kernel;
    struct msvc_demangler msvc;

    /* If set, names_find() tells it of each address. */
    void (*observe)(void *user, const struct module *module, uint64_t offset);
    void *observer;
};

/* A zeroed one is empty. */
void names_finish(struct names *names);

/* Adds a symbol to `strings`, demangled if it is C++, Rust or MSVC's. 0 for NULL. */
string_id names_add_function(struct names *names, const char *symbol);

/* Searches each time, so keep the result. */
struct location names_find(struct names *names, struct module *module, uint64_t offset);

/* Adds what a capture knows. A debug file on this machine is used only where it knows more. */
void names_store(struct names *names, const struct module *module, uint64_t offset,
                 struct location location);
