#include "symbols/names/demangle.h"

#include <stdlib.h>
#include <string.h>

/* Otherwise libiberty declares a basename() that clashes with glibc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Rust goes first, since its older names are valid C++ too. cplus_demangle() would do both, but
 * links libiberty's own xcalloc(). */
char *demangle(const char *symbol)
{
    char *bare = strndup(symbol, strcspn(symbol, "@"));
    char *demangled = bare ? rust_demangle(bare, DMGL_NO_OPTS) : NULL;

    if (bare && !demangled)
        demangled = cplus_demangle_v3(bare, DMGL_NO_OPTS);
    if (!demangled)
        return bare;
    free(bare);
    return demangled;
}
