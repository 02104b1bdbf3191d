/* Writes a jitdump from the specification, with nothing of qprof's reader. */
#pragma once

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    DUMP_LOAD,
    DUMP_MOVE,
    DUMP_LINES,
    DUMP_CLOSE,
    DUMP_UNWIND
};

#define DUMP_PUT(file, type, ...)                                                                  \
    fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, file)

struct dump {
    FILE *file;
    uint32_t pid;
    uint64_t count; /* of loads, and so the index of the last */
};

static inline void dump_header(struct dump *dump, uint64_t time, uint64_t flags)
{
    DUMP_PUT(dump->file, uint32_t, 0x4a695444, 1, 40, EM_X86_64, 0, dump->pid);
    DUMP_PUT(dump->file, uint64_t, time, flags);
}

static inline void dump_record(struct dump *dump, uint32_t type, uint64_t time, size_t size)
{
    DUMP_PUT(dump->file, uint32_t, type, (uint32_t)(16 + size));
    DUMP_PUT(dump->file, uint64_t, time);
}

static inline void dump_load(struct dump *dump, uint64_t time, uint64_t address, const char *name,
                             const void *code, size_t size)
{
    dump->count++;
    dump_record(dump, DUMP_LOAD, time, 40 + strlen(name) + 1 + size);
    DUMP_PUT(dump->file, uint32_t, dump->pid, dump->pid);
    DUMP_PUT(dump->file, uint64_t, address, address, size, dump->count);
    fwrite(name, strlen(name) + 1, 1, dump->file);
    fwrite(code, size, 1, dump->file);
}

static inline void dump_move(struct dump *dump, uint64_t time, uint64_t index, uint64_t from,
                             uint64_t to, size_t size)
{
    dump_record(dump, DUMP_MOVE, time, 48);
    DUMP_PUT(dump->file, uint32_t, dump->pid, dump->pid);
    DUMP_PUT(dump->file, uint64_t, to, from, to, size, index);
}

struct dump_line {
    uint32_t offset;
    int32_t line;
};

static inline void dump_lines(struct dump *dump, uint64_t time, uint64_t address, const char *file,
                              const struct dump_line *lines, size_t count)
{
    dump_record(dump, DUMP_LINES, time, 16 + count * (16 + strlen(file) + 1));
    DUMP_PUT(dump->file, uint64_t, address, count);
    for (size_t i = 0; i < count; i++) {
        DUMP_PUT(dump->file, uint64_t, address + lines[i].offset);
        DUMP_PUT(dump->file, int32_t, lines[i].line, 0);
        fwrite(file, strlen(file) + 1, 1, dump->file);
    }
}

/* An .eh_frame for the next load, with no header. */
static inline void dump_unwind(struct dump *dump, uint64_t time, const void *table, size_t size)
{
    dump_record(dump, DUMP_UNWIND, time, 24 + size);
    DUMP_PUT(dump->file, uint64_t, size, 0, 0);
    fwrite(table, size, 1, dump->file);
}
