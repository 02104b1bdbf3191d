#include "symbols/names/names.h"

#include "symbols/elf/dwarf_names.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/names/demangle.h"
#include "symbols/names/pe_names.h"
#include "util/alloc.h"

struct module_names {
    symbol_table symbols;
    struct elf_file *embedded;
    struct dwarf_names *dwarf;
    struct pe_names *windows;
    bool is_running_kernel;
};

void names_finish(struct names *names)
{
    vec_foreach (item, &names->by_module) {
        if (!*item)
            continue;
        vec_finish(&(*item)->symbols);
        elf_file_destroy((*item)->embedded);
        dwarf_names_destroy((*item)->dwarf);
        pe_names_destroy((*item)->windows);
        free(*item);
    }
    if (names->kernel)
        kernel_symbols_finish(names->kernel);
    free(names->kernel);
    msvc_demangler_finish(&names->msvc);
    vec_finish(&names->by_module);
    vec_finish(&names->stored);
    vec_finish(&names->frames);
    map_finish(&names->stored_ids);
    map_finish(&names->function_ids);
    strtab_finish(&names->strings);
    modules_finish(&names->modules);
}

static void load_elf(struct module_names *loaded, struct modules *modules, struct module *module)
{
    struct elf_file *binary = module_binary(modules, module);
    struct elf_file *debug = module_debug_file(modules, module);
    Dwarf *dwarf = modules->symbols_only ? NULL : module_dwarf(modules, module);

    if (binary && !debug)
        loaded->embedded = elf_symbols_open_embedded(binary);
    elf_symbols_add(&loaded->symbols, binary);
    elf_symbols_add(&loaded->symbols, debug);
    elf_symbols_add(&loaded->symbols, loaded->embedded);
    symbol_table_sort(&loaded->symbols);
    if (dwarf)
        loaded->dwarf = dwarf_names_create(dwarf);
}

static bool is_running_kernel(const struct module *module)
{
    struct build_id running = kernel_build_id();

    return module->build_id.size ? build_id_matches(&module->build_id, &running)
                                 : module->same_kernel;
}

static struct module_names *load(struct names *names, struct module *module)
{
    while (names->by_module.count <= module->id)
        vec_push(&names->by_module, NULL);

    struct module_names **loaded = &names->by_module.items[module->id];
    if (!*loaded) {
        *loaded = xcalloc(1, sizeof(**loaded));
        if (module_is_kernel(module))
            (*loaded)->is_running_kernel = is_running_kernel(module);
        else if (module->image_size)
            (*loaded)->windows = pe_names_create(&names->modules, module);
        else
            load_elf(*loaded, &names->modules, module);
    }
    return *loaded;
}

string_id names_add_function(struct names *names, const char *symbol)
{
    if (symbol && is_msvc_name(symbol))
        return strtab_add(&names->strings, names->modules.symbols_only
                                               ? symbol
                                               : msvc_demangle(&names->msvc, symbol));

    char *name = symbol ? demangle(symbol) : NULL;
    string_id id = symbol ? strtab_add(&names->strings, name ? name : symbol) : 0;

    free(name);
    return id;
}

/* The symbols of files stay where they are, and a hot function is asked for at many addresses. */
static string_id add_lasting_function(struct names *names, const char *symbol)
{
    string_id id = map_get(&names->function_ids, (uintptr_t)symbol, 0);

    if (!id)
        map_put(&names->function_ids, (uintptr_t)symbol, 0, id = names_add_function(names, symbol));
    return id;
}

static bool is_absolute(const char *path)
{
    return *path == '/' || (*path && path[1] == ':');
}

static void add_frame(struct names *names, struct location *location, struct dwarf_frame frame)
{
    struct source_frame added = {add_lasting_function(names, frame.function), 0, frame.line};

    /* libdw has already put a relative directory, as reproducible builds have, before the file. */
    if (frame.file && !is_absolute(frame.file) && frame.directory && is_absolute(frame.directory))
        added.file = strtab_printf(&names->strings, "%s/%s", frame.directory, frame.file);
    else if (frame.file)
        added.file = strtab_add(&names->strings, frame.file);
    vec_push(&names->frames, added);
    location->frame_count++;
}

static void find_in_kernel(struct names *names, struct module *module, struct location *location)
{
    if (!module->kernel_text || !load(names, module)->is_running_kernel)
        return;
    if (!names->kernel) {
        names->kernel = xcalloc(1, sizeof(*names->kernel));
        kernel_symbols_init(names->kernel);
    }

    struct kernel_symbols *kernel = names->kernel;
    const struct symbol *symbol = symbol_table_before(&kernel->table, location->address);
    bool has_not_moved =
        location->address < kernel->text_size || module->kernel_text == kernel->text;
    if (symbol && has_not_moved && location->address - symbol->address < symbol->size) {
        location->function_start = symbol->address;
        add_frame(names, location, (struct dwarf_frame){.function = symbol->name});
    }
}

/* A stripped library still has its exported names, and the nearest of those is the wrong one for
 * all the code between them. So a symbol must hold the address, by its size or its unwind table. */
static const char *find_symbol(symbol_table *symbols, struct elf_file *binary,
                               struct location *location)
{
    const struct symbol *symbol = symbol_table_before(symbols, location->address);

    if (!symbol || location->address - symbol->address >= symbol->size) {
        if (binary)
            elf_file_function_start(binary, location->address, &location->function_start);
        if (!symbol || symbol->size || symbol->address < location->function_start)
            return NULL;
    }
    location->function_start = symbol->address;
    return symbol->name;
}

static void find_in_elf(struct names *names, struct module *module, struct location *location)
{
    struct elf_file *binary = module_binary(&names->modules, module);
    struct elf_file *debug = module_debug_file(&names->modules, module);
    dwarf_frames frames = {0};

    if (binary != module->binary || debug != module->debug)
        return;
    struct module_names *loaded = load(names, module);
    if (loaded->dwarf)
        dwarf_names_find(loaded->dwarf, location->address, &frames);

    const char *symbol = find_symbol(&loaded->symbols, binary, location);
    if (symbol && !frames.count)
        vec_push(&frames, (struct dwarf_frame){0});
    if (symbol)
        frames.items[0].function = symbol;
    vec_foreach (frame, &frames)
        add_frame(names, location, *frame);
    vec_finish(&frames);
}

static void find_in_image(struct names *names, struct module *module, struct location *location)
{
    dwarf_frames frames = {0};

    pe_names_find(load(names, module)->windows, location->address, &location->function_start,
                  &frames);
    vec_foreach (frame, &frames)
        add_frame(names, location, *frame);
    vec_finish(&frames);
}

enum detail {
    DETAIL_NONE,
    DETAIL_FUNCTION,
    DETAIL_LINE,
};

static enum detail detail_of(const struct names *names, const struct location *location)
{
    if (!location->frame_count || !names->frames.items[location->first_frame].function)
        return DETAIL_NONE;
    return names->frames.items[location->first_frame].file ? DETAIL_LINE : DETAIL_FUNCTION;
}

struct location names_find(struct names *names, struct module *module, uint64_t offset)
{
    uint32_t stored_id = map_get(&names->stored_ids, offset, module->id);
    const struct location *stored = stored_id ? &names->stored.items[stored_id - 1] : NULL;
    struct location found = {.address = offset, .first_frame = (uint32_t)names->frames.count};

    if (names->observe)
        names->observe(names->observer, module, offset);
    if (stored && (detail_of(names, stored) == DETAIL_LINE || module_is_kernel(module)))
        return *stored;
    if (stored && stored->has_address) {
        found.has_address = true;
        found.address = stored->address;
    } else {
        found.has_address = module_address(&names->modules, module, offset, &found.address);
    }
    found.function_start = found.address;
    found.is_spin = stored && stored->is_spin;

    if (module_is_kernel(module))
        find_in_kernel(names, module, &found);
    else if (found.has_address && module->image_size)
        find_in_image(names, module, &found);
    else if (found.has_address)
        find_in_elf(names, module, &found);
    return stored && detail_of(names, stored) >= detail_of(names, &found) ? *stored : found;
}

void names_store(struct names *names, const struct module *module, uint64_t offset,
                 struct location location)
{
    /* The machine that recorded may have had nothing to demangle them with. */
    for (uint32_t i = 0; i < location.frame_count; i++) {
        string_id *function = &names->frames.items[location.first_frame + i].function;
        if (is_msvc_name(strtab_get(&names->strings, *function)))
            *function = names_add_function(names, strtab_get(&names->strings, *function));
    }

    /* Only the recorder tells spins, and packing may name the address again. */
    uint32_t earlier = map_get(&names->stored_ids, offset, module->id);
    location.is_spin |= earlier && names->stored.items[earlier - 1].is_spin;
    vec_push(&names->stored, location);
    map_put(&names->stored_ids, offset, module->id, (uint32_t)names->stored.count);
}
