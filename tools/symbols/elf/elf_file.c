#include "symbols/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/base/regular_file.h"
#include "util/alloc.h"
#include "util/cursor.h"

static struct elf_file *read_headers(struct elf_file *file)
{
    const void *build_id;
    size_t count;

    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getphdrnum(file->elf, &count)) {
        elf_file_destroy(file);
        return NULL;
    }
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        vec_push(&file->segments, segment);

    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0)
        file->build_id = build_id_from(build_id, (size_t)size);
    return file;
}

static pthread_once_t version_once = PTHREAD_ONCE_INIT;

/* It is a global of libelf's, and `diff` opens files on two threads. */
static void set_version(void)
{
    elf_version(EV_CURRENT);
}

struct elf_file *elf_file_open(const char *path)
{
    struct elf_file *file = xcalloc(1, sizeof(*file));

    file->path = xstrdup(path);
    file->fd = open_regular_file(path);
    pthread_once(&version_once, set_version);
    if (file->fd >= 0 && !fstat(file->fd, &file->status) && file->status.st_size)
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    return read_headers(file);
}

struct elf_file *elf_file_from_image(void *image, size_t size)
{
    struct elf_file *file = xcalloc(1, sizeof(*file));

    file->fd = -1;
    file->image = image;
    pthread_once(&version_once, set_version);
    file->elf = elf_memory(image, size);
    return read_headers(file);
}

void elf_file_destroy(struct elf_file *file)
{
    if (!file)
        return;
    if (file->eh_frame)
        dwarf_cfi_end(file->eh_frame);
    elf_end(file->bare);
    if (file->bare_image)
        munmap(file->bare_image, (size_t)file->status.st_size);
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    vec_finish(&file->segments);
    free(file->image);
    free(file->path);
    free(file);
}

bool elf_file_is_intact(struct elf_file *file)
{
    return file->fd < 0 || is_unchanged(file->fd, &file->status, &file->checked_ns);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
    size_t names;
    GElf_Shdr header;

    if (elf_getshdrstrndx(file->elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(file->elf, names, header.sh_name);
        if (found && !strcmp(found, name))
            return section;
    }
    return NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type != SHT_NOBITS;
    }
    return true;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* lld and mold give each segment its own distance between offset and address. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    vec_foreach (segment, &file->segments) {
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t offset, size_t size)
{
    size_t file_size = 0;
    const char *bytes = elf_rawfile(file->elf, &file_size);
    struct cursor cursor = cursor_over(bytes, bytes ? file_size : 0);

    cursor_take(&cursor, offset);
    return cursor_take(&cursor, size);
}

static bool has_late_index(const struct elf_file *file)
{
    Elf_Scn *tables = elf_file_section(file, ".eh_frame");
    Elf_Scn *index = elf_file_section(file, ".eh_frame_hdr");

    return tables && index && elf_ndxscn(index) > elf_ndxscn(tables);
}

/* Opens a private copy whose header tells of no sections. */
static Elf *open_without_sections(struct elf_file *file)
{
    if (file->fd < 0 || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;

    size_t size = (size_t)file->status.st_size;
    Elf64_Ehdr *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->fd, 0);
    if (header == MAP_FAILED)
        return NULL;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    file->bare_image = header;
    return file->bare = elf_memory(file->bare_image, size);
}

/* gold puts the index after the tables. libdw then overlooks it, and parses every table up to the
 * one that it wants: tens of thousands in LLVM. Without sections it goes by the index's segment. */
Dwarf_CFI *elf_file_eh_frame(struct elf_file *file)
{
    if (!file->eh_frame_read && has_late_index(file))
        file->eh_frame = dwarf_getcfi_elf(open_without_sections(file));
    if (!file->eh_frame_read && !file->eh_frame)
        file->eh_frame = dwarf_getcfi_elf(file->elf);
    file->eh_frame_read = true;
    return file->eh_frame;
}

/* libdw tells where a row of the unwind table starts but not where its function does, so this
 * searches the sorted table of .eh_frame_hdr, in the one encoding that linkers write. */
static bool search_index(const struct elf_file *file, const GElf_Phdr *index, uint64_t address,
                         uint64_t *start)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const uint8_t *bytes = elf_file_bytes(file, index->p_offset, (size_t)index->p_filesz);
    struct cursor cursor = cursor_over(bytes, bytes ? (size_t)index->p_filesz : 0);
    const void *encodings = cursor_take(&cursor, sizeof(usual));
    struct __attribute__((packed)) entry {
        int32_t start, description;
    };
    struct {
        const struct entry *items;
        size_t count;
    } table;
    size_t later;

    cursor_u32(&cursor);
    table.count = cursor_u32(&cursor);
    table.items = cursor_take(&cursor, (uint64_t)table.count * sizeof(struct entry));
    if (cursor.failed || !encodings || memcmp(encodings, usual, sizeof(usual)) != 0)
        return false;

    vec_partition(later, &table, item, index->p_vaddr + (uint64_t)(int64_t)item->start <= address);
    if (later)
        *start = index->p_vaddr + (uint64_t)(int64_t)table.items[later - 1].start;
    return later;
}

bool elf_file_function_start(struct elf_file *file, uint64_t address, uint64_t *start)
{
    Dwarf_Frame *row;

    if (dwarf_cfi_addrframe(elf_file_eh_frame(file), address, &row))
        return false;
    free(row);
    vec_foreach (segment, &file->segments) {
        if (segment->p_type == PT_GNU_EH_FRAME)
            return search_index(file, segment, address, start);
    }
    return false;
}
