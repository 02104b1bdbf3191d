#include "symbols/pe_symbols.h"

#include "symbols/pe_format.h"
#include "util/alloc.h"

#define DWARF_PREFIX ".debug_"

struct export_reader {
    const struct pe_file *file;
    struct cursor functions, names, ordinals;
    uint32_t left;
};

static struct export_reader begin_exports(const struct pe_file *file)
{
    struct cursor table = pe_file_bytes(file, file->exports.address);
    struct pe_exports head;

    cursor_read(&table, &head, sizeof(head));
    return (struct export_reader){
        .file = file,
        .functions = pe_file_bytes(file, head.functions),
        .names = pe_file_bytes(file, head.names),
        .ordinals = pe_file_bytes(file, head.ordinals),
        .left = file->exports.size ? head.name_count : 0,
    };
}

static bool next_export(struct export_reader *reader, struct symbol *symbol)
{
    struct cursor name = pe_file_bytes(reader->file, cursor_u32(&reader->names));
    struct cursor function = reader->functions;

    cursor_take(&function, cursor_u16(&reader->ordinals) * sizeof(uint32_t));
    *symbol = (struct symbol){cursor_u32(&function), 0, cursor_string(&name), SYMBOL_WEAK};
    return reader->left-- && !reader->names.failed;
}

uint32_t pe_symbols_find_export(const struct pe_file *file, const char *name)
{
    struct export_reader reader = begin_exports(file);

    for (struct symbol symbol; next_export(&reader, &symbol);) {
        if (!strcmp(symbol.name, name))
            return (uint32_t)symbol.address;
    }
    return 0;
}

static void add_symbol(symbol_table *table, struct strtab *names, const struct pe_file *file,
                       struct symbol symbol)
{
    const struct pe_section *section = pe_file_section_at(file, symbol.address);

    /* A name with a dot in front is that of a section or a label. */
    if (!section || !section->is_code || !*symbol.name || *symbol.name == '.')
        return;
    symbol.name = strtab_get(names, strtab_add(names, symbol.name));
    vec_push(table, symbol);
}

static void add_coff_symbol(symbol_table *table, struct strtab *names, const struct pe_file *file,
                            const struct pe_symbol *entry)
{
    bool is_function = entry->type == PE_SYMBOL_FUNCTION;
    char short_name[sizeof(entry->short_name) + 1] = "";

    if (!entry->section || entry->section > file->sections.count ||
        (!is_function && entry->storage_class != PE_SYMBOL_EXTERNAL))
        return;
    memcpy(short_name, entry->short_name, sizeof(entry->short_name));

    struct symbol symbol = {
        .address = (uint64_t)file->sections.items[entry->section - 1].address + entry->offset,
        .name = entry->long_name[0] ? short_name : pe_file_string(file, entry->long_name[1]),
        .binding = is_function ? SYMBOL_GLOBAL : SYMBOL_LOCAL,
    };
    /* i386 marks each name with its calling convention. */
    symbol.name += file->machine == EM_386 && (*symbol.name == '_' || *symbol.name == '@');
    add_symbol(table, names, file, symbol);
}

void pe_symbols_add(symbol_table *table, struct strtab *names, const struct pe_file *file)
{
    if (!file)
        return;

    struct export_reader reader = begin_exports(file);
    for (struct symbol symbol; next_export(&reader, &symbol);)
        add_symbol(table, names, file, symbol);

    struct pe_symbol entry;
    for (struct cursor rest = file->symbols; cursor_read(&rest, &entry, sizeof(entry));) {
        add_coff_symbol(table, names, file, &entry);
        cursor_take(&rest, entry.extra_count * sizeof(entry));
    }
}

typedef VEC(uint8_t) image_bytes;

/* Returns where they went. */
static size_t append(image_bytes *image, const void *bytes, size_t size)
{
    size_t offset = (image->count + 7) / 8 * 8;

    vec_reserve(image, size + 8);
    memset(image->items + image->count, 0, 8);
    if (size)
        memcpy(image->items + offset, bytes, size);
    image->count = offset + size;
    return offset;
}

struct elf_file *pe_symbols_dwarf(const struct pe_file *file)
{
    Elf64_Ehdr head = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(head),
        .e_shentsize = sizeof(Elf64_Shdr),
    };
    image_bytes image = {0}, names = {0};
    VEC(Elf64_Shdr) sections = {0};

    if (!pe_file_section(file, DWARF_PREFIX "info"))
        return NULL;
    append(&image, &head, sizeof(head));
    append(&names, "", 1);
    vec_push(&sections, (Elf64_Shdr){0});
    vec_foreach (section, &file->sections) {
        /* Sections that overlap could otherwise take any amount of memory. */
        if (strncmp(section->name, DWARF_PREFIX, strlen(DWARF_PREFIX)) != 0 ||
            image.count > file->bytes.left)
            continue;
        Elf64_Shdr header = {
            .sh_name = (uint32_t)append(&names, section->name, sizeof(section->name)),
            .sh_type = SHT_PROGBITS,
            .sh_offset = append(&image, section->bytes.at, section->bytes.left),
            .sh_size = section->bytes.left,
        };
        vec_push(&sections, header);
    }
    head.e_shstrndx = (uint16_t)sections.count;
    vec_push(&sections, (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_size = names.count,
                                     .sh_offset = append(&image, names.items, names.count)});
    head.e_shnum = (uint16_t)sections.count;
    head.e_shoff = append(&image, sections.items, sections.count * sizeof(Elf64_Shdr));
    memcpy(image.items, &head, sizeof(head));

    vec_finish(&names);
    vec_finish(&sections);
    return elf_file_from_image(image.items, image.count);
}
