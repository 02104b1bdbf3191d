#include "jit/unwind_jit.h"

#include <string.h>

#include "symbols/unwind/unwind_elf.h"
#include "util/alloc.h"

#define SECTION_NAMES "\0.eh_frame"

/* libdw takes the size of a pointer from the file's class, so there is a layout for each. */
#define DEFINE_WRAP(bits)                                                                          \
    static struct elf_file *wrap_##bits(const struct jit_unwind_table *table, uint16_t machine)    \
    {                                                                                              \
        struct image {                                                                             \
            Elf##bits##_Ehdr header;                                                               \
            Elf##bits##_Shdr sections[3];                                                          \
            char names[16];                                                                        \
        } *image = xcalloc(1, sizeof(*image) + table->size);                                       \
                                                                                                   \
        *image = (struct image){                                                                   \
            .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits,             \
                                   ELFDATA2LSB, EV_CURRENT},                                       \
                       .e_type = ET_DYN,                                                           \
                       .e_machine = machine,                                                       \
                       .e_version = EV_CURRENT,                                                    \
                       .e_shoff = offsetof(struct image, sections),                                \
                       .e_shentsize = sizeof(image->sections[0]),                                  \
                       .e_shnum = ARRAY_SIZE(image->sections),                                     \
                       .e_shstrndx = 1},                                                           \
            .sections[1] = {.sh_type = SHT_STRTAB,                                                 \
                            .sh_offset = offsetof(struct image, names),                            \
                            .sh_size = sizeof(image->names)},                                      \
            .sections[2] = {.sh_name = 1,                                                          \
                            .sh_type = SHT_PROGBITS,                                               \
                            .sh_addr = (Elf##bits##_Addr)table->address,                           \
                            .sh_offset = sizeof(*image),                                           \
                            .sh_size = (uint32_t)table->size},                                     \
            .names = SECTION_NAMES,                                                                \
        };                                                                                         \
        memcpy(image + 1, table->bytes, table->size);                                              \
        return elf_file_from_image(image, sizeof(*image) + table->size);                           \
    }

DEFINE_WRAP(32)
DEFINE_WRAP(64)

static struct unwind_rule *decode(struct unwind_jit *unwind, uint32_t number, uint64_t address,
                                  const struct unwind_arch *arch)
{
    const struct jit_unwind_table *table = &unwind->jit->unwind_tables.items[number - 1];

    while (unwind->tables.count < number)
        vec_push(&unwind->tables, NULL);

    struct elf_file **file = &unwind->tables.items[number - 1];
    if (!*file)
        *file = (arch->word_size == 8 ? wrap_64 : wrap_32)(table, arch->machine);
    return *file ? unwind_rule_from_table(elf_file_eh_frame(*file), address, arch) : NULL;
}

static const struct unwind_rule *find(struct unwind_source *source,
                                      const struct unwind_frame *frame)
{
    struct unwind_jit *unwind = (struct unwind_jit *)source;

    if (!unwind->jit->unwind_tables.count)
        return NULL;

    struct jit_found found = jit_find(unwind->jit, frame->pid, frame->address, frame->time_ns);
    const struct jit_code *code = found.code ? jit_code(unwind->jit, found.code) : NULL;
    if (!code || !code->unwind_table || code->machine != frame->arch->machine)
        return NULL;

    const struct unwind_rule *rule;
    if (unwind_cache_get(&unwind->cache, found.code, found.offset, &rule))
        return rule;
    /* The table speaks of where the code was before any move. */
    return unwind_cache_put(
        &unwind->cache, found.code, found.offset,
        decode(unwind, code->unwind_table, code->address + found.offset, frame->arch));
}

void unwind_jit_init(struct unwind_jit *unwind, struct jit *jit)
{
    *unwind = (struct unwind_jit){.source.find = find, .jit = jit};
}

void unwind_jit_finish(struct unwind_jit *unwind)
{
    unwind_cache_finish(&unwind->cache);
    vec_foreach (file, &unwind->tables)
        elf_file_destroy(*file);
    vec_finish(&unwind->tables);
}
