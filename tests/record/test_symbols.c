/* What is found at an address of a real ELF file. */
#include <dlfcn.h>

#include "support/unit.h"
#include "symbols/names/names.h"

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

/* gold has linked this program. */
static void an_index_after_the_unwind_tables_is_used(void **state)
{
    struct elf_file *file = elf_file_open("/proc/self/exe");
    uint64_t start = 0;
    Dl_info info;

    assert_true(dladdr((void *)an_obsolete_alias_gives_way, &info));
    uint64_t address = (uintptr_t)an_obsolete_alias_gives_way - (uintptr_t)info.dli_fbase;
    assert_true(elf_file_function_start(file, address + 20, &start));
    assert_int_equal(start, address);
    assert_non_null(file->bare);
    elf_file_destroy(file);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(an_obsolete_alias_gives_way),
        TEST(an_index_after_the_unwind_tables_is_used),
    };

    return RUN_TESTS(tests, NULL);
}
