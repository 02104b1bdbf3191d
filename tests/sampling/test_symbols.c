/* Which of the names at one address is shown. */
#include <dlfcn.h>

#include "support/unit.h"
#include "symbols/names.h"

/* glibc also exports it as cfree, in a version that only old programs get. */
static void an_obsolete_alias_gives_way(void **state)
{
    struct names names = {0};
    Dl_info info;

    assert_true(dladdr(dlsym(RTLD_NEXT, "__libc_free"), &info));
    struct module *libc = modules_get(&names.modules, &(struct module_key){.path = info.dli_fname});
    libc->same_kernel = true;

    struct location found =
        names_find(&names, libc, (uint64_t)((char *)info.dli_saddr - (char *)info.dli_fbase));
    assert_true(found.frame_count > 0);
    assert_string_equal(strtab_get(&names.strings, names.frames.items[found.first_frame].function),
                        "free");
    names_finish(&names);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(an_obsolete_alias_gives_way)};

    return RUN_TESTS(tests, NULL);
}
