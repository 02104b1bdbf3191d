#include "jit/mangled.h"

#include <string.h>

#include "symbols/names/demangle.h"

/* numba puts its compiler's flags in one, as 60 characters of base 64. */
static void drop_abi_tags(char *name)
{
    for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

jit_code_id jit_add_mangled_code(struct jit *jit, struct jit_load load)
{
    /* Other names must not go there, since it takes what follows an @ for an ELF version. */
    bool is_mangled = !strncmp(load.name, "_Z", 2) || !strncmp(load.name, "_R", 2);
    char *demangled = is_mangled && !strchr(load.name, '@') ? demangle(load.name) : NULL;

    if (demangled) {
        drop_abi_tags(demangled);
        load.name = demangled;
    }
    jit_code_id id = jit_add_code(jit, &load);
    free(demangled);
    return id;
}
