#include "symbols/elf/elf_symbols.h"

#include <lzma.h>
#include <string.h>

#include "util/alloc.h"

#define VERSION_HIDDEN 0x8000
#define MAX_EMBEDDED_SIZE (512u << 20)

static bool is_code(const struct elf_file *file, const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    GElf_Shdr section;

    if (symbol->st_shndx == SHN_UNDEF || !symbol->st_name || !name)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    /* Hand-written assembly often has no types. "$x" and the like are ARM's mapping symbols. */
    return type == STT_NOTYPE && *name != '$' &&
           gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
           section.sh_flags & SHF_EXECINSTR;
}

/* .symtab spells the version out, and .dynsym has a table of them. */
static bool is_obsolete(const char *name, Elf_Data *versions, int index)
{
    GElf_Versym version;

    if (versions)
        return gelf_getversym(versions, index, &version) && version & VERSION_HIDDEN;

    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

static void add_section(symbol_table *table, const struct elf_file *file, Elf_Scn *section,
                        const GElf_Shdr *header)
{
    /* The lowest bit marks Thumb code. */
    uint64_t mask = file->header.e_machine == EM_ARM ? ~1ull : ~0ull;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *versions = header->sh_type == SHT_DYNSYM
                             ? elf_getdata(elf_file_section(file, ".gnu.version"), NULL)
                             : NULL;
    GElf_Sym symbol;

    vec_reserve(table, data ? data->d_size / sizeof(Elf64_Sym) : 0);
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header->sh_link, symbol.st_name);
        int bind = GELF_ST_BIND(symbol.st_info);
        enum symbol_binding binding = bind == STB_WEAK    ? SYMBOL_WEAK
                                      : bind == STB_LOCAL ? SYMBOL_LOCAL
                                                          : SYMBOL_GLOBAL;
        if (!is_code(file, &symbol, name))
            continue;
        if (is_obsolete(name, versions, i))
            binding = SYMBOL_OBSOLETE;
        vec_push(table,
                 (struct symbol){symbol.st_value & mask, symbol.st_size, name, binding, false});
    }
}

void elf_symbols_add(symbol_table *table, const struct elf_file *file)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            add_section(table, file, section, &header);
    }
}

struct elf_file *elf_symbols_open_embedded(const struct elf_file *file)
{
    Elf_Data *packed = elf_rawdata(elf_file_section(file, ".gnu_debugdata"), NULL);
    lzma_stream stream = LZMA_STREAM_INIT;
    VEC(uint8_t) image = {0};

    if (!packed || !packed->d_buf)
        return NULL;
    lzma_ret result = lzma_stream_decoder(&stream, MAX_EMBEDDED_SIZE, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    while (result == LZMA_OK && image.count < MAX_EMBEDDED_SIZE) {
        vec_reserve(&image, 1 << 16);
        stream.next_out = image.items + image.count;
        stream.avail_out = image.capacity - image.count;
        result = lzma_code(&stream, LZMA_FINISH);
        image.count = (size_t)stream.total_out;
    }
    lzma_end(&stream);
    if (result == LZMA_STREAM_END)
        return elf_file_from_image(image.items, image.count);
    vec_finish(&image);
    return NULL;
}
