#include "symbols/pe/pe_symbols.h"

#include "symbols/elf/dwarf_image.h"
#include "symbols/pe/pe_format.h"
#include "util/alloc.h"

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
    *symbol = (struct symbol){cursor_u32(&function), 0, pe_name(name), SYMBOL_WEAK, false};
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

struct elf_file *pe_symbols_dwarf(const struct pe_file *file)
{
    struct dwarf_image image = {0};

    if (!pe_file_section(file, ".debug_info"))
        return NULL;
    vec_foreach (section, &file->sections) {
        if (section->bytes.left && dwarf_image_wants(section->name) &&
            section == pe_file_section(file, section->name))
            memcpy(dwarf_image_add(&image, section->name, section->bytes.left), section->bytes.at,
                   section->bytes.left);
    }
    return dwarf_image_finish(&image, file->machine);
}
