#include "jit/itt_object.h"

#include "common/sideband.h"
#include "jit/mangled.h"
#include "symbols/elf/elf_file.h"
#include "util/alloc.h"

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    uint8_t *bytes;   /* NULL unless the file holds them all */
    uint64_t address; /* where it was loaded, or 0 */
};

struct line {
    uint64_t address;
    size_t order;
    const char *file;
    int number;
};

struct elf_object {
    struct elf_file *file;
    VEC(struct section) sections;
    VEC(struct line) lines;
    uint32_t unwind_table;
};

static void find_sections(struct elf_object *object, size_t file_size, struct cursor loaded)
{
    struct map by_offset = {0};
    struct sb_jit_section load;

    vec_push(&object->sections, (struct section){0});
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(object->file->elf, handle));) {
        struct section section = {.handle = handle};
        const GElf_Shdr *header = gelf_getshdr(handle, &section.header);

        if (header && header->sh_type != SHT_NOBITS && header->sh_offset <= file_size &&
            header->sh_size <= file_size - header->sh_offset) {
            section.bytes = (uint8_t *)object->file->image + header->sh_offset;
            map_put(&by_offset, header->sh_offset, (uint32_t)header->sh_size,
                    (uint32_t)object->sections.count);
        }
        vec_push(&object->sections, section);
    }
    while (cursor_read(&loaded, &load, sizeof(load))) {
        uint32_t index = map_get(&by_offset, load.file_offset, (uint32_t)load.size);
        if (index && !object->sections.items[index].address)
            object->sections.items[index].address = load.address;
    }
    map_finish(&by_offset);
}

static const struct section *section_at(const struct elf_object *object, size_t index)
{
    return &object->sections.items[index < object->sections.count ? index : 0];
}

static uint64_t offset_in_section(const struct elf_object *object, const GElf_Sym *symbol)
{
    return symbol->st_value - (object->file->header.e_type == ET_REL
                                   ? 0
                                   : section_at(object, symbol->st_shndx)->header.sh_addr);
}

/* The kinds that unwind tables and debug information use. */
static void apply(uint16_t machine, const GElf_Rela *relocation, uint64_t value,
                  const struct section *target)
{
    static const struct {
        uint16_t machine, type;
        uint8_t size;
        bool relative;
    } kinds[] = {
        {EM_X86_64, R_X86_64_64, 8, false},      {EM_X86_64, R_X86_64_32, 4, false},
        {EM_X86_64, R_X86_64_PC64, 8, true},     {EM_X86_64, R_X86_64_PC32, 4, true},
        {EM_AARCH64, R_AARCH64_ABS64, 8, false}, {EM_AARCH64, R_AARCH64_ABS32, 4, false},
        {EM_AARCH64, R_AARCH64_PREL64, 8, true}, {EM_AARCH64, R_AARCH64_PREL32, 4, true},
    };
    uint64_t offset = relocation->r_offset;

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (kinds[i].machine != machine || kinds[i].type != GELF_R_TYPE(relocation->r_info) ||
            offset > target->header.sh_size || kinds[i].size > target->header.sh_size - offset)
            continue;
        value +=
            (uint64_t)relocation->r_addend - (kinds[i].relative ? target->address + offset : 0);
        memcpy(target->bytes + offset, &value, kinds[i].size);
    }
}

static void relocate(const struct elf_object *object, const struct section *list)
{
    const struct section *target = section_at(object, list->header.sh_info);
    Elf_Data *relocations = elf_getdata(list->handle, NULL);
    Elf_Data *symbols = elf_getdata(section_at(object, list->header.sh_link)->handle, NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;

    if (!target->bytes || target->header.sh_flags & SHF_EXECINSTR)
        return;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            apply(object->file->header.e_machine, &relocation,
                  section_at(object, symbol.st_shndx)->address + symbol.st_value, target);
    }
}

static int compare_lines(const void *a, const void *b)
{
    const struct line *left = a, *right = b;

    return left->address != right->address ? COMPARE(left->address, right->address)
                                           : COMPARE(left->order, right->order);
}

static void read_lines(struct elf_object *object, Dwarf *dwarf)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines;
    size_t count;

    for (Dwarf_Off at = 0; !dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &lines, &count);) {
        for (size_t i = 0; i < count; i++) {
            Dwarf_Line *row = dwarf_onesrcline(lines, i);
            struct line line = {.order = object->lines.count,
                                .file = dwarf_linesrc(row, NULL, NULL)};
            bool ends;
            if (line.file && !dwarf_lineaddr(row, &line.address) &&
                !dwarf_lineno(row, &line.number) && !dwarf_lineendsequence(row, &ends) && !ends)
                vec_push(&object->lines, line);
        }
    }
    vec_sort(&object->lines, compare_lines);
}

static void add_function(struct jit *jit, const struct elf_object *object, struct jit_load load)
{
    jit_code_id id = jit_add_mangled_code(jit, load);
    const struct line *lines = object->lines.items;
    size_t at;

    if (!id)
        return;
    jit_code(jit, id)->unwind_table = object->unwind_table;
    SEARCH_FIRST(at, object->lines.count, lines[at].address >= load.address);
    for (; at < object->lines.count && lines[at].address - load.address < load.size; at++)
        jit_add_line(jit, lines[at].address - load.address, lines[at].file, lines[at].number);
}

static void add_functions(struct jit *jit, const struct elf_object *object,
                          const struct section *table, struct jit_load load)
{
    Elf_Data *symbols = elf_getdata(table->handle, NULL);
    GElf_Sym symbol;

    load.machine = object->file->header.e_machine;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const struct section *section = section_at(object, symbol.st_shndx);
        uint64_t offset = offset_in_section(object, &symbol);

        load.name = elf_strptr(object->file->elf, table->header.sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !load.name || !section->address ||
            offset > section->header.sh_size || symbol.st_size > section->header.sh_size - offset)
            continue;
        load.address = section->address + offset;
        load.size = symbol.st_size;
        load.bytes = section->bytes + offset;
        add_function(jit, object, load);
    }
}

/* Its offsets have 32 bits, so a table that was not loaded is taken to lie at the code. */
static const struct section *locate_unwind_table(struct elf_object *object)
{
    size_t index = elf_ndxscn(elf_file_section(object->file, ".eh_frame"));

    vec_foreach (code, &object->sections) {
        if (index && index < object->sections.count && !object->sections.items[index].address &&
            code->header.sh_flags & SHF_EXECINSTR)
            object->sections.items[index].address = code->address;
    }
    return section_at(object, index);
}

bool itt_object_add(struct jit *jit, struct cursor file, struct cursor sections,
                    struct jit_load load)
{
    struct elf_object object = {0};

    if (file.left)
        object.file =
            elf_file_from_image(memcpy(xcalloc(file.left, 1), file.at, file.left), file.left);
    if (!object.file)
        return false;
    find_sections(&object, file.left, sections);

    const struct section *frames = locate_unwind_table(&object);

    /* Only in a relocatable file do the tables follow the sections to where they were loaded. */
    bool relocatable = object.file->header.e_type == ET_REL;
    vec_foreach (section, &object.sections) {
        if (relocatable && section->header.sh_type == SHT_RELA)
            relocate(&object, section);
    }

    if (relocatable && frames->bytes)
        object.unwind_table =
            jit_add_unwind_table(jit, frames->bytes, frames->header.sh_size, frames->address);

    Dwarf *dwarf = relocatable ? dwarf_begin_elf(object.file->elf, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        read_lines(&object, dwarf);
    vec_foreach (section, &object.sections) {
        if (section->header.sh_type == SHT_SYMTAB)
            add_functions(jit, &object, section, load);
    }

    dwarf_end(dwarf);
    vec_finish(&object.lines);
    vec_finish(&object.sections);
    elf_file_destroy(object.file);
    return true;
}
