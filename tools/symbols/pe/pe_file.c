#include "symbols/pe/pe_file.h"

#include <elf.h>
#include <lzma.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/base/regular_file.h"
#include "symbols/pe/pe_format.h"
#include "util/alloc.h"

#define MAX_SECTIONS 256
/* Names can overlap, and each is copied. */
#define MAX_NAME_SIZE 8192

static struct cursor from_offset(struct cursor whole, uint64_t offset)
{
    cursor_take(&whole, offset);
    return whole;
}

const char *pe_name(struct cursor bytes)
{
    bytes.left = MIN(bytes.left, MAX_NAME_SIZE);
    return cursor_string(&bytes);
}

const char *pe_file_string(const struct pe_file *file, uint32_t offset)
{
    return pe_name(from_offset(file->strings, offset));
}

static void read_section(struct pe_file *file, struct cursor *table)
{
    struct pe_section_header header;

    cursor_read(table, &header, sizeof(header));
    struct pe_section section = {
        .address = header.address,
        .size = header.size ? header.size : header.file_size,
        .bytes = from_offset(file->bytes, header.file_offset),
        .is_code = header.flags & PE_SECTION_EXECUTABLE,
    };
    section.bytes.left = MIN(section.bytes.left, MIN(header.file_size, section.size));
    memcpy(section.name, header.name, sizeof(header.name));
    /* A name of more than 8 bytes is a slash and its offset in the string table. */
    if (*section.name == '/')
        snprintf(section.name, sizeof(section.name), "%s",
                 pe_file_string(file, (uint32_t)strtoul(section.name + 1, NULL, 10)));
    vec_push(&file->sections, section);
}

struct build_id pe_build_id(const uint8_t guid[static PE_GUID_SIZE], uint32_t age)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct build_id id = {.size = PE_GUID_SIZE + sizeof(age)};

    for (size_t i = 0; i < PE_GUID_SIZE; i++)
        id.bytes[i] = guid[order[i]];
    memcpy(id.bytes + PE_GUID_SIZE, &age, sizeof(age));
    return id;
}

static void read_codeview(struct pe_file *file, struct pe_range directory)
{
    struct cursor entries = pe_file_bytes(file, directory.address);
    struct pe_debug_entry entry;
    struct pe_codeview head;

    entries.left = MIN(entries.left, directory.size);
    while (!file->pdb_path && cursor_read(&entries, &entry, sizeof(entry))) {
        struct cursor data = entry.address ? pe_file_bytes(file, entry.address)
                                           : from_offset(file->bytes, entry.file_offset);
        if (entry.type == PE_DEBUG_CODEVIEW && cursor_read(&data, &head, sizeof(head)) &&
            !memcmp(head.magic, PE_CODEVIEW_MAGIC, sizeof(head.magic))) {
            file->build_id = pe_build_id(head.guid, head.age);
            file->pdb_path = cursor_string(&data);
        }
    }
}

static struct build_id checksum_code(const struct pe_file *file)
{
    uint64_t checksum = 0;

    vec_foreach (section, &file->sections) {
        if (section->is_code)
            checksum = lzma_crc64(section->bytes.at, section->bytes.left, checksum);
    }
    return build_id_from(&checksum, checksum ? sizeof(checksum) : 0);
}

static struct pe_range read_directory(struct cursor directories, enum pe_directory index)
{
    struct pe_range range;

    cursor_take(&directories, index * sizeof(range));
    cursor_read(&directories, &range, sizeof(range));
    return range;
}

/* Returns the directories. */
static struct cursor read_optional_header(struct pe_file *file, struct cursor header)
{
    struct cursor field = header;
    bool is_wide = cursor_u16(&field) == PE_MAGIC_64;

    field = from_offset(header, is_wide ? PE_BASE_OFFSET_64 : PE_BASE_OFFSET_32);
    file->image_base = is_wide ? cursor_u64(&field) : cursor_u32(&field);
    field = from_offset(header, PE_IMAGE_SIZE_OFFSET);
    file->image_size = cursor_u32(&field);

    field = from_offset(header, is_wide ? PE_DIRECTORIES_OFFSET_64 : PE_DIRECTORIES_OFFSET_32);
    uint64_t size = cursor_u32(&field) * sizeof(struct pe_range);
    return cursor_split(&field, MIN(size, field.left));
}

static bool read_headers(struct pe_file *file)
{
    struct cursor cursor = from_offset(file->bytes, PE_HEADER_POINTER_OFFSET);
    struct pe_header header;

    cursor = from_offset(file->bytes, cursor_u32(&cursor));
    if (!cursor_read(&cursor, &header, sizeof(header)) ||
        memcmp(header.magic, PE_MAGIC, sizeof(header.magic)) != 0 ||
        header.section_count > MAX_SECTIONS)
        return false;
    file->machine = header.machine == PE_MACHINE_X86_64 ? EM_X86_64
                    : header.machine == PE_MACHINE_I386 ? EM_386
                                                        : EM_NONE;
    if (header.symbols_offset) {
        file->strings = from_offset(file->bytes, header.symbols_offset);
        file->symbols =
            cursor_split(&file->strings, header.symbol_count * sizeof(struct pe_symbol));
    }

    struct cursor directories =
        read_optional_header(file, cursor_split(&cursor, header.optional_size));
    for (size_t i = 0; i < header.section_count && !cursor.failed; i++)
        read_section(file, &cursor);
    file->exports = read_directory(directories, PE_DIRECTORY_EXPORTS);
    file->functions = read_directory(directories, PE_DIRECTORY_FUNCTIONS);
    read_codeview(file, read_directory(directories, PE_DIRECTORY_DEBUG));
    if (!file->build_id.size)
        file->build_id = checksum_code(file);
    return !cursor.failed && file->image_size;
}

static bool map_file(struct pe_file *file)
{
    char magic[2];

    if (file->fd < 0 || fstat(file->fd, &file->status) ||
        pread(file->fd, magic, sizeof(magic), 0) != sizeof(magic) ||
        memcmp(magic, PE_DOS_MAGIC, sizeof(magic)) != 0)
        return false;

    void *bytes = mmap(NULL, (size_t)file->status.st_size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes != MAP_FAILED)
        file->bytes = cursor_over(bytes, (size_t)file->status.st_size);
    return file->bytes.at;
}

struct pe_file *pe_file_open(const char *path)
{
    struct pe_file *file = xcalloc(1, sizeof(*file));

    file->path = xstrdup(path);
    file->fd = open_regular_file(path);
    if (map_file(file) && read_headers(file))
        return file;
    pe_file_destroy(file);
    return NULL;
}

void pe_file_destroy(struct pe_file *file)
{
    if (!file)
        return;
    if (file->bytes.at)
        munmap((void *)file->bytes.at, file->bytes.left);
    if (file->fd >= 0)
        close(file->fd);
    vec_finish(&file->sections);
    free(file->path);
    free(file);
}

bool pe_file_is_intact(struct pe_file *file)
{
    return is_unchanged(file->fd, &file->status, &file->checked_ns);
}

const struct pe_section *pe_file_section(const struct pe_file *file, const char *name)
{
    vec_foreach (section, &file->sections) {
        if (!strcmp(section->name, name))
            return section;
    }
    return NULL;
}

const struct pe_section *pe_file_section_at(const struct pe_file *file, uint64_t address)
{
    vec_foreach (section, &file->sections) {
        if (address - section->address < section->size)
            return section;
    }
    return NULL;
}

struct cursor pe_file_bytes(const struct pe_file *file, uint64_t address)
{
    const struct pe_section *section = pe_file_section_at(file, address);

    return section ? from_offset(section->bytes, address - section->address)
                   : (struct cursor){.failed = true};
}

bool pe_file_has_names(const struct pe_file *file)
{
    return file->symbols.left || pe_file_section(file, ".debug_info");
}
