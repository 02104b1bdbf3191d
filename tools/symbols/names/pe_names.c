#include "symbols/names/pe_names.h"

#include <lzma.h>

#include "symbols/pe/pdb.h"
#include "symbols/pe/pe_symbols.h"
#include "symbols/unwind/pe_unwind_table.h"
#include "util/alloc.h"

#define FUNCTION_ALIGNMENT 16

struct pe_names {
    struct pe_file *image; /* NULL if only a PDB is here */
    struct pe_file *debug;
    symbol_table symbols;
    struct strtab strings;

    struct elf_file *dwarf_file;
    Dwarf *dwarf;
    struct dwarf_names *dwarf_names;
    uint64_t dwarf_base;
    struct pdb *pdb;
};

/* The section holds a name, padding to 4 bytes, and a checksum of the whole debug file. */
static struct pe_file *follow_link(struct file_search *search, const struct module *module,
                                   const struct pe_file *image)
{
    const struct pe_section *section = pe_file_section(image, ".gnu_debuglink");
    struct pe_file *found = NULL;

    if (!section)
        return NULL;
    struct cursor link = section->bytes;
    const char *name = cursor_string(&link);
    cursor_take(&link, 3 - strlen(name) % 4);
    uint32_t checksum = cursor_u32(&link);

    path_list paths = file_search_beside(search, module->key.path, module->folder, name);
    vec_foreach (path, &paths) {
        struct pe_file *file = found ? NULL : pe_file_open(*path);
        if (file && lzma_crc32(file->bytes.at, file->bytes.left, 0) == checksum)
            found = file;
        else
            pe_file_destroy(file);
    }
    path_list_finish(&paths);
    return found;
}

static struct pdb *find_pdb(struct file_search *search, const struct module *module,
                            const struct pe_file *image)
{
    const char *indexed = file_search_indexed(search, &module->build_id, INDEXED_PDB);
    const char *name = image && image->pdb_path ? image->pdb_path : "";
    struct pdb *pdb = NULL;

    if (indexed)
        return pdb_create(indexed);
    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    if (!*name)
        return NULL;

    path_list paths = file_search_beside(search, module->key.path, module->folder, name);
    vec_foreach (path, &paths) {
        struct build_id id = pdb_build_id(*path);
        if (build_id_matches(&id, &image->build_id)) {
            pdb = pdb_create(*path);
            break;
        }
    }
    path_list_finish(&paths);
    return pdb;
}

static void load_dwarf(struct pe_names *names, const struct pe_file *file)
{
    names->dwarf_file = file ? pe_symbols_dwarf(file) : NULL;
    if (!names->dwarf_file)
        return;
    names->dwarf_base = file->image_base;
    names->dwarf = dwarf_begin_elf(names->dwarf_file->elf, DWARF_C_READ, NULL);
    if (names->dwarf)
        names->dwarf_names = dwarf_names_create(names->dwarf);
}

struct pe_names *pe_names_create(struct modules *modules, struct module *module)
{
    struct pe_names *names = xcalloc(1, sizeof(*names));
    struct pe_file *image = module_image(modules, module);

    names->image = image;
    if (!image || !pe_file_section(image, ".debug_info")) {
        const char *unstripped =
            file_search_indexed(&modules->search, &module->build_id, INDEXED_PE_WITH_NAMES);
        names->debug = image ? follow_link(&modules->search, module, image) : NULL;
        if (!names->debug && unstripped)
            names->debug = pe_file_open(unstripped);
    }
    pe_symbols_add(&names->symbols, &names->strings, image);
    pe_symbols_add(&names->symbols, &names->strings, names->debug);
    symbol_table_sort(&names->symbols);
    if (modules->symbols_only)
        return names;
    load_dwarf(names, names->debug ? names->debug : image);
    names->pdb = find_pdb(&modules->search, module, image);
    return names;
}

void pe_names_destroy(struct pe_names *names)
{
    if (!names)
        return;
    pdb_destroy(names->pdb);
    dwarf_names_destroy(names->dwarf_names);
    dwarf_end(names->dwarf);
    elf_file_destroy(names->dwarf_file);
    strtab_finish(&names->strings);
    vec_finish(&names->symbols);
    pe_file_destroy(names->debug);
    free(names);
}

/* Whether another function may start in (first, last]: at an aligned address that follows a return,
 * a trap, or the last byte of a no-op or of `ret N`. */
static bool may_end_before(const struct pe_file *image, uint64_t first, uint64_t last)
{
    for (uint64_t at = first | (FUNCTION_ALIGNMENT - 1); at < last; at += FUNCTION_ALIGNMENT) {
        struct cursor code = pe_file_bytes(image, at);
        uint8_t byte = cursor_u8(&code);
        if (byte == 0xc3 || byte == 0xcc || byte == 0x90 || byte == 0)
            return true;
    }
    return false;
}

/* For code with no entry in .pdata. COFF has all functions, so one lasts until the next. Between
 * exports there are functions with no name. */
static bool reaches(const struct pe_file *file, const struct symbol *symbol, uint64_t address)
{
    return pe_file_section_at(file, symbol->address) == pe_file_section_at(file, address) &&
           !pe_has_function_in(file, symbol->address, address) &&
           (symbol->binding != SYMBOL_WEAK || !may_end_before(file, symbol->address, address));
}

static const char *find_symbol(struct pe_names *names, uint64_t address, uint64_t *function_start)
{
    const struct pe_file *file = names->image ? names->image : names->debug;
    const struct symbol *symbol;

    if (file && pe_function_start(file, address, function_start)) {
        symbol = symbol_table_before(&names->symbols, *function_start);
        return symbol && symbol->address == *function_start ? symbol->name : NULL;
    }
    symbol = symbol_table_before(&names->symbols, address);
    if (!file || !symbol || !reaches(file, symbol, address))
        return NULL;
    *function_start = symbol->address;
    return symbol->name;
}

void pe_names_find(struct pe_names *names, uint64_t address, uint64_t *function_start,
                   dwarf_frames *frames)
{
    if ((names->image && !pe_file_is_intact(names->image)) ||
        (names->debug && !pe_file_is_intact(names->debug)))
        return;

    const char *symbol = find_symbol(names, address, function_start);
    if (names->pdb)
        pdb_find(names->pdb, address, frames);
    if (frames->count)
        return;
    if (names->dwarf_names)
        dwarf_names_find(names->dwarf_names, names->dwarf_base + address, frames);
    if (symbol && !frames->count)
        vec_push(frames, (struct dwarf_frame){0});
    if (symbol)
        frames->items[0].function = symbol;
}
