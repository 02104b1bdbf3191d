#include "display/library.h"

#include <dlfcn.h>
#include <string.h>

#include "recorder/pthread_compat.h"

/* These too moved into libc, from libdl. */
#ifdef GLIBC_FIRST
USE_GLIBC_VERSION(dlopen, GLIBC_FIRST_CREATE);
USE_GLIBC_VERSION(dlsym, GLIBC_FIRST);
#endif

bool library_bind(const char *soname, const struct library_symbol *symbols, void *table)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

    if (!library)
        return false;
    for (; symbols->name; symbols++) {
        void *address = dlsym(library, symbols->name);
        if (!address)
            return false;
        memcpy((char *)table + symbols->offset, &address, sizeof(address));
    }
    return true;
}
