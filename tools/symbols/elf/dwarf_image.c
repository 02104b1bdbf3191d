#include "symbols/elf/dwarf_image.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#include "util/alloc.h"

#define ALIGNMENT 8
/* Deflate can do no better. */
#define MAX_RATIO 1032

bool dwarf_image_wants(const char *name)
{
    static const char *const wanted[] = {
        ".debug_info",   ".debug_abbrev",   ".debug_str",         ".debug_line",
        ".debug_ranges", ".debug_rnglists", ".debug_str_offsets", ".debug_line_str",
        ".debug_addr",   ".debug_frame",    ".debug_types",       ".gnu_debugaltlink",
    };

    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        if (!strcmp(name, wanted[i]))
            return true;
    }
    return false;
}

/* Returns their offset. */
static size_t add_bytes(struct dwarf_image *image, size_t size)
{
    size_t used = MAX(image->bytes.count, sizeof(Elf64_Ehdr));
    size_t offset = (used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    vec_reserve(&image->bytes, offset + size - image->bytes.count);
    memset(image->bytes.items + used, 0, offset - used);
    image->bytes.count = offset + size;
    return offset;
}

static void *add_section(struct dwarf_image *image, Elf64_Shdr header)
{
    if (!image->sections.count)
        vec_push(&image->sections, (Elf64_Shdr){0});
    header.sh_offset = add_bytes(image, (size_t)header.sh_size);
    vec_push(&image->sections, header);
    return image->bytes.items + header.sh_offset;
}

void *dwarf_image_add(struct dwarf_image *image, const char *name, size_t size)
{
    Elf64_Shdr header = {(uint32_t)image->names.count + 1, SHT_PROGBITS, .sh_size = size};

    vec_push(&image->names, '\0');
    vec_append(&image->names, name, strlen(name));
    return add_section(image, header);
}

struct elf_file *dwarf_image_finish(struct dwarf_image *image, uint16_t machine)
{
    Elf64_Ehdr head = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(head),
        .e_shentsize = sizeof(Elf64_Shdr),
    };

    vec_push(&image->names, '\0');
    memcpy(add_section(image, (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = image->names.count}),
           image->names.items, image->names.count);
    head.e_shnum = (uint16_t)image->sections.count;
    head.e_shstrndx = (uint16_t)(head.e_shnum - 1);
    head.e_shoff = add_bytes(image, head.e_shnum * sizeof(Elf64_Shdr));
    memcpy(image->bytes.items + head.e_shoff, image->sections.items,
           head.e_shnum * sizeof(Elf64_Shdr));
    memcpy(image->bytes.items, &head, sizeof(head));

    vec_finish(&image->names);
    vec_finish(&image->sections);
    return elf_file_from_image(image->bytes.items, image->bytes.count);
}

static bool inflate_whole(struct inflate_state *inflater, const uint8_t *packed, size_t packed_size,
                          uint8_t *out, size_t size)
{
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_ZLIB;
    inflater->next_in = (uint8_t *)packed;
    inflater->avail_in = (uint32_t)packed_size;
    inflater->next_out = out;
    inflater->avail_out = (uint32_t)size;
    return isal_inflate_stateless(inflater) == ISAL_DECOMP_OK && inflater->total_out == size;
}

static bool copy_section(struct dwarf_image *image, struct inflate_state *inflater,
                         const struct elf_file *file, const GElf_Shdr *header, const char *name)
{
    size_t size = (size_t)header->sh_size;
    const uint8_t *bytes = elf_file_bytes(file, header->sh_offset, size);
    Elf64_Chdr packed;

    if (!bytes)
        return false;
    if (!(header->sh_flags & SHF_COMPRESSED)) {
        memcpy(dwarf_image_add(image, name, size), bytes, size);
        return true;
    }
    if (size < sizeof(packed))
        return false;
    memcpy(&packed, bytes, sizeof(packed));
    return packed.ch_type == ELFCOMPRESS_ZLIB && packed.ch_size / MAX_RATIO < size &&
           packed.ch_size <= UINT32_MAX &&
           inflate_whole(inflater, bytes + sizeof(packed), size - sizeof(packed),
                         dwarf_image_add(image, name, (size_t)packed.ch_size),
                         (size_t)packed.ch_size);
}

struct elf_file *dwarf_image_inflate(const struct elf_file *file)
{
    struct dwarf_image image = {0};
    GElf_Shdr header;
    size_t names;

    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB || elf_getshdrstrndx(file->elf, &names) ||
        !gelf_getshdr(elf_file_section(file, ".debug_info"), &header) ||
        !(header.sh_flags & SHF_COMPRESSED))
        return NULL;

    struct inflate_state *inflater = xcalloc(1, sizeof(*inflater));
    bool ok = true;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (name && dwarf_image_wants(name) && section == elf_file_section(file, name))
            ok = copy_section(&image, inflater, file, &header, name);
    }
    free(inflater);

    struct elf_file *result = dwarf_image_finish(&image, file->header.e_machine);
    if (ok)
        return result;
    elf_file_destroy(result);
    return NULL;
}
