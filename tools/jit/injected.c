#include "jit/injected.h"

#include "jit/mangled.h"
#include "symbols/elf/elf_symbols.h"

/* perf copies the dump's addresses, less that of the code, and adds the same as a symbol has. */
static void add_lines(struct jit *jit, const struct elf_file *file, uint64_t start)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines;
    Dwarf_Off next;
    size_t count;

    if (!dwarf || dwarf_next_lines(dwarf, 0, &next, &unit, NULL, NULL, &lines, &count))
        count = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        const char *source = dwarf_linesrc(line, NULL, NULL);
        Dwarf_Addr address;
        int number;
        if (source && !dwarf_lineaddr(line, &address) && !dwarf_lineno(line, &number))
            jit_add_line(jit, address - start, source, number);
    }
    dwarf_end(dwarf);
}

jit_code_id injected_add(struct jit *jit, const struct elf_file *file, struct jit_load load)
{
    Elf_Scn *section = elf_file_section(file, ".text");
    const Elf_Data *text = section ? elf_rawdata(section, NULL) : NULL;
    symbol_table symbols = {0};
    jit_code_id id = 0;

    elf_symbols_add(&symbols, file);
    if (text && symbols.count) {
        load.origin = JIT_FROM_INJECTED;
        load.name = symbols.items[0].name;
        load.bytes = text->d_buf;
        load.size = text->d_size;
        load.machine = file->header.e_machine;
        id = jit_add_mangled_code(jit, load);
    }
    if (id)
        add_lines(jit, file, symbols.items[0].address);
    vec_finish(&symbols);
    return id;
}
