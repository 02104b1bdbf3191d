/* Telling spins from work, in loops that real compilers made. */
#include "support/unit.h"

#include <capstone.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "import/import.h"
#include "record/notes/spins.h"
#include "symbols/names/names.h"
#include "util/alloc.h"

#define PROGRAMS BUILD_DIR "/tests/libexec/"

struct code {
    struct cursor bytes;
    uint64_t offset;
    uint16_t machine;
};

static struct code code_of(struct modules *modules, struct module *module)
{
    if (module_is_image(modules, module, 0)) {
        const struct pe_file *image = module_image(modules, module);
        const struct pe_section *text = pe_file_section(image, ".text");
        return (struct code){text->bytes, text->address, image->machine};
    }

    const struct elf_file *binary = module_binary(modules, module);
    GElf_Shdr text;
    gelf_getshdr(elf_file_section(binary, ".text"), &text);
    return (struct code){
        cursor_over(elf_file_bytes(binary, text.sh_offset, text.sh_size), text.sh_size),
        text.sh_offset, binary->header.e_machine};
}

static void only_loops_that_wait_are_spins(void **state)
{
    static const char *const functions[] = {
        "spin_on_global",   "spin_on_bit",     "spin_on_two", "spin_with_pause", "spin_for_a_while",
        "spin_on_exchange", "spin_on_compare", "work_length", "work_copy",       "work_sum",
        "work_search",      "work_until_told", "work_store",  "work_call",       "work_update"};
    int seen[ARRAY_SIZE(functions)] = {0}, spinning[ARRAY_SIZE(functions)] = {0};
    struct names names = {0};
    struct module *module = modules_get(&names.modules, &(struct module_key){.path = *state});
    struct spin_finder finder = {0};
    csh capstone;

    module->same_kernel = true; /* so the file at its path is trusted */
    struct code code = code_of(&names.modules, module);
    cs_open(CS_ARCH_X86, code.machine == EM_386 ? CS_MODE_32 : CS_MODE_64, &capstone);
    cs_insn *instruction = cs_malloc(capstone);
    while (cs_disasm_iter(capstone, &code.bytes.at, &code.bytes.left, &code.offset, instruction)) {
        struct location location = names_find(&names, module, instruction->address);
        string_id name =
            location.frame_count ? names.frames.items[location.first_frame].function : 0;
        for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
            if (strcmp(functions[i], strtab_get(&names.strings, name)) != 0)
                continue;
            seen[i]++;
            spinning[i] += spin_is_in_module(&finder, &names.modules, module, instruction->address);
        }
    }
    cs_free(instruction, 1);
    cs_close(&capstone);
    spin_finder_finish(&finder);
    names_finish(&names);

    /* A spin's function also has instructions outside the loop. */
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
        if (spinning[i] == seen[i] || (*functions[i] == 's' ? spinning[i] < 2 : spinning[i]))
            fail_test("%s: %d of %d instructions spin", functions[i], spinning[i], seen[i]);
    }
}

static void a_capture_marks_the_samples_of_a_spin(void **state)
{
    const char *capture = scratch_path("capture");
    const char *argv[] = {BUILD_DIR "/bin/qprof",
                          "record",
                          "--no-verdict",
                          "-o",
                          capture,
                          PROGRAMS "workload",
                          "flag",
                          "100",
                          "spin",
                          "50",
                          "sort",
                          "50",
                          NULL};
    size_t in_function = 0, marked = 0, marked_elsewhere = 0;
    struct timeline timeline;
    int status;
    pid_t pid;

    assert_int_equal(posix_spawn(&pid, *argv, NULL, NULL, (char *const *)argv, environ), 0);
    assert_true(waitpid(pid, &status, 0) == pid && !status);
    timeline_init(&timeline);
    assert_true(import_inputs(
        &timeline, &(struct import_options){.paths = (void *)&capture, .path_count = 1}));
    vec_foreach (sample, &timeline.profile.samples) {
        const struct stack_frame *leaf = profile_frame(&timeline.profile, sample->stack);
        bool is_in_function = !strcmp(strtab_get(&timeline.strings, leaf->name), "spin_on_flag");
        in_function += is_in_function;
        *(is_in_function ? &marked : &marked_elsewhere) += leaf->is_spin;
    }
    timeline_finish(&timeline);
    assert_true(marked >= 5 && marked >= in_function * 9 / 10);
    assert_between(marked_elsewhere, 0, 1); /* the clock's own loop, which can pause */
}

/* As when the capture of a recorder that was killed is packed. */
static void a_later_name_leaves_a_spin_marked(void **state)
{
    struct names names = {0};
    struct module *module = modules_get(&names.modules, &(struct module_key){.path = "/game"});

    names_store(&names, module, 16, (struct location){.has_address = true, .is_spin = true});
    names_store(&names, module, 16, (struct location){.has_address = true});
    assert_true(names_find(&names, module, 16).is_spin);
    names_finish(&names);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(only_loops_that_wait_are_spins, "-O0", PROGRAMS "libloops_64_O0.so"),
        TEST_WITH(only_loops_that_wait_are_spins, "-O2", PROGRAMS "libloops_64_O2.so"),
        TEST_WITH(only_loops_that_wait_are_spins, "i386 -O0", PROGRAMS "libloops_32_O0.so"),
        TEST_WITH(only_loops_that_wait_are_spins, "i386 -O2", PROGRAMS "libloops_32_O2.so"),
        TEST_WITH(only_loops_that_wait_are_spins, "Windows", PROGRAMS "loops.dll"),
        TEST(a_later_name_leaves_a_spin_marked),
        TEST(a_capture_marks_the_samples_of_a_spin),
    };

    return RUN_TESTS(tests, NULL);
}
