#include "symbols/names/kernel.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "util/cursor.h"

/* Code that kallsyms does not list, such as BPF programs, must not take a far neighbour's name. */
#define MAX_FUNCTION_SIZE 0x10000

struct build_id kernel_build_id(void)
{
    uint8_t notes[4096];
    FILE *file = fopen("/sys/kernel/notes", "re");
    struct cursor cursor = cursor_over(notes, file ? fread(notes, 1, sizeof(notes), file) : 0);
    Elf32_Nhdr note;

    if (file)
        fclose(file);
    while (cursor_read(&cursor, &note, sizeof(note))) {
        const char *name = cursor_take(&cursor, (note.n_namesz + 3ull) & ~3ull);
        const void *contents = cursor_take(&cursor, (note.n_descsz + 3ull) & ~3ull);
        if (contents && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
            return build_id_from(contents, note.n_descsz);
    }
    return (struct build_id){0};
}

struct kallsyms_line {
    char text[1024];
    uint64_t address;
    char type;
    const char *name;
};

/* A line reads "ffffffffc0a01000 t name", then a tab and "[module]" if it is in one. */
static bool next_function(FILE *file, struct kallsyms_line *line)
{
    while (file && fgets(line->text, sizeof(line->text), file)) {
        char *rest;
        line->address = strtoull(line->text, &rest, 16);
        rest[strcspn(rest, "\t\n")] = '\0';
        if (strlen(rest) > 3 && strchr("tTwW", rest[1])) {
            line->type = rest[1];
            line->name = rest + 3;
            return true;
        }
    }
    return false;
}

uint64_t kernel_text_address(void)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    struct kallsyms_line line;
    bool found = false;

    while (!found && next_function(file, &line))
        found = !strcmp(line.name, "_text") || !line.address;
    if (file)
        fclose(file);
    return found ? line.address : 0;
}

void kernel_symbols_init(struct kernel_symbols *symbols)
{
    *symbols = (struct kernel_symbols){.text = kernel_text_address()};

    FILE *file = symbols->text ? fopen("/proc/kallsyms", "re") : NULL;
    struct kallsyms_line line;

    while (next_function(file, &line)) {
        struct symbol symbol = {
            .address = line.address - symbols->text,
            .size = MAX_FUNCTION_SIZE,
            .name = strtab_get(&symbols->names, strtab_add(&symbols->names, line.name)),
            .binding = line.type == 'T'   ? SYMBOL_GLOBAL
                       : line.type == 't' ? SYMBOL_LOCAL
                                          : SYMBOL_WEAK,
        };
        if (!strcmp(line.name, "_etext"))
            symbols->text_size = symbol.address;
        else
            vec_push(&symbols->table, symbol);
    }
    if (file)
        fclose(file);
    symbol_table_sort(&symbols->table);
}

void kernel_symbols_finish(struct kernel_symbols *symbols)
{
    vec_finish(&symbols->table);
    strtab_finish(&symbols->names);
}
