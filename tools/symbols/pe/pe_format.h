/* The parts of PE that qprof reads. See Microsoft's "PE Format" and "x64 exception handling". */
#pragma once

#include <stdint.h>

#define PE_DOS_MAGIC "MZ"
#define PE_MAGIC "PE\0"
#define PE_CODEVIEW_MAGIC "RSDS"

enum {
    PE_HEADER_POINTER_OFFSET = 0x3c,
    PE_MACHINE_I386 = 0x14c,
    PE_MACHINE_X86_64 = 0x8664,

    /* In the optional header. The directories start with their count. */
    PE_MAGIC_64 = 0x20b,
    PE_BASE_OFFSET_32 = 28,
    PE_BASE_OFFSET_64 = 24,
    PE_IMAGE_SIZE_OFFSET = 56,
    PE_DIRECTORIES_OFFSET_32 = 92,
    PE_DIRECTORIES_OFFSET_64 = 108,
    PE_DIRECTORY_COUNT = 16,

    PE_SECTION_EXECUTABLE = 0x20000000,
    PE_DEBUG_CODEVIEW = 2,
    PE_SYMBOL_FUNCTION = 0x20,
    PE_SYMBOL_EXTERNAL = 2,
};

enum pe_directory {
    PE_DIRECTORY_EXPORTS = 0,
    PE_DIRECTORY_FUNCTIONS = 3,
    PE_DIRECTORY_DEBUG = 6,
};

struct pe_header {
    char magic[4];
    uint16_t machine, section_count;
    uint32_t time, symbols_offset, symbol_count;
    uint16_t optional_size, flags;
};

struct pe_section_header {
    char name[8];
    uint32_t size, address, file_size, file_offset;
    uint32_t unused[3];
    uint32_t flags;
};

struct pe_debug_entry {
    uint32_t unused[3];
    uint32_t type, size, address, file_offset;
};

/* Followed by the PDB's path. */
struct pe_codeview {
    char magic[4];
    uint8_t guid[16];
    uint32_t age;
};

struct pe_exports {
    uint32_t unused[5];
    uint32_t function_count, name_count;
    uint32_t functions, names, ordinals; /* the addresses of three arrays */
};

struct __attribute__((packed)) pe_symbol {
    union {
        char short_name[8];
        uint32_t long_name[2]; /* 0, and an offset in the string table */
    };
    uint32_t offset;
    uint16_t section; /* counts from 1 */
    uint16_t type;
    uint8_t storage_class, extra_count;
};

/* An entry of x86-64's .pdata. */
struct __attribute__((packed)) pe_function {
    uint32_t begin, end, unwind_info;
};
