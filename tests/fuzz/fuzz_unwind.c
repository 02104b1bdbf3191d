/* Unwinds from many places in an ELF or a PE file, over a stack that is made of the file's bytes.
 */
#include "fuzz.h"
#include "symbols/unwind/unwind.h"
#include "symbols/unwind/unwind_elf.h"
#include "symbols/unwind/unwind_pe.h"
#include "util/alloc.h"

#define BASE 0x400000
#define STACK 0x7f000000
#define STACK_SIZE 1024
#define PLACES 400

/* Most words point into the code or the stack, so that walks go on. */
static uint64_t next_word(struct cursor *bytes, uint64_t code)
{
    uint16_t bits = cursor_u16(bytes);

    if (bits % 4 == 3)
        return (uint64_t)(int16_t)bits;
    return bits % 4 == 2 ? STACK + (bits / 4 % STACK_SIZE & ~7u) : code + bits / 4 % PLACES;
}

static void walk(const struct unwinder *unwinder, struct unwind_input input, struct cursor bytes,
                 uint64_t code)
{
    static struct unwound unwound;
    uint8_t *stack = xcalloc(STACK_SIZE, 1);

    for (unsigned i = 0; i < input.arch->register_count; i++)
        unwind_registers_set(&input.registers, i, next_word(&bytes, code));
    for (size_t at = 0; at < STACK_SIZE; at += input.arch->word_size)
        memcpy(stack + at, &(uint64_t){next_word(&bytes, code)}, input.arch->word_size);
    input.memory = (struct unwind_memory){STACK, stack, STACK_SIZE};
    unwind_registers_set(&input.registers, input.arch->sp, STACK);
    unwind_registers_set(&input.registers, input.arch->fp, STACK + STACK_SIZE / 8);

    for (input.registers.pc = code; input.registers.pc < code + PLACES; input.registers.pc++) {
        /* Of a sleeper, only the stack pointer is known. */
        input.registers.known = input.registers.pc % 4 ? UINT32_MAX : 1u << input.arch->sp;
        unwind(unwinder, &input, &unwound);
        if (!unwound.count || unwound.count > UNWIND_MAX_FRAMES)
            abort();
    }
    free(stack);
}

/* Returns where its code starts. */
static uint64_t open_module(struct modules *modules, struct module *module, uint16_t *machine)
{
    GElf_Shdr text;

    module->same_kernel = true;
    if (module_is_image(modules, module, 0)) {
        *machine = module->image->machine;
        return module->image->sections.count ? module->image->sections.items->address : 0;
    }
    const struct elf_file *binary = module_binary(modules, module);
    *machine = binary ? binary->header.e_machine : EM_NONE;
    return binary && gelf_getshdr(elf_file_section(binary, ".text"), &text) ? text.sh_offset : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct unwind_arch *const arches[] = {&unwind_x86_64, &unwind_i386,
                                                       &unwind_aarch64, &unwind_arm};
    struct modules modules = {0};
    struct module *module =
        modules_get(&modules, &(struct module_key){.path = fuzz_file(data, size)});
    struct address_space *space = NULL;
    struct unwinder unwinder = {0};
    struct unwind_elf elf;
    struct unwind_pe pe;
    uint16_t machine;
    uint64_t code = BASE + (uint32_t)open_module(&modules, module, &machine);

    module->key.path = module->image ? "/ntdll.dll" : "/ntdll.so";
    address_space_map(&space, (struct mapping){BASE, STACK, 0, module});
    unwind_elf_init(&elf, &modules, UNWIND_EH_FRAME);
    unwind_pe_init(&pe, &modules);
    vec_push(&unwinder.sources, &pe.source);
    vec_push(&unwinder.sources, &elf.source);
    for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
        if (arches[i]->machine == machine)
            walk(&unwinder, (struct unwind_input){arches[i], .space = space},
                 cursor_over(data + size / 2, size - size / 2), code);
    }

    unwinder_finish(&unwinder);
    unwind_pe_finish(&pe);
    unwind_elf_finish(&elf);
    address_space_release(space);
    modules_finish(&modules);
    return 0;
}
