#include "symbols/pe/pdb.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/base/coprocess.h"
#include "symbols/base/regular_file.h"
#include "symbols/pe/pe_file.h"
#include "symbols/pe/pe_format.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/strtab.h"

/* See LLVM's "The PDB File Format". */
#define MSF_MAGIC                                                                                  \
    "Microsoft C/C++ MSF 7.00\r\n\x1a"                                                             \
    "DS\0\0"
#define STREAM_INFO 1
#define STREAM_DBI 3
#define STREAM_ABSENT UINT32_MAX
#define INFO_GUID_OFFSET 12
#define DBI_AGE_OFFSET 8

#define UNKNOWN "??"
#define ERROR_PREFIX "LLVMSymbolizer: error"
#define STUB_SECTION_ADDRESS 0x1000

struct msf {
    int fd;
    struct {
        char magic[sizeof(MSF_MAGIC)];
        uint32_t block_size, free_map_block, block_count, directory_size, unused,
            directory_map_block;
    } head;
};

struct pdb {
    char *path;
    struct coprocess symbolizer;
    struct strtab strings;
};

static uint32_t word_in_block(const struct msf *msf, uint32_t block, uint64_t offset)
{
    uint32_t word;
    off_t at = (off_t)((uint64_t)block * msf->head.block_size + offset);

    return pread(msf->fd, &word, sizeof(word), at) == sizeof(word) ? word : 0;
}

static uint32_t directory_word(const struct msf *msf, uint64_t index)
{
    uint64_t offset = index * sizeof(uint32_t), size = msf->head.block_size;
    uint32_t block =
        word_in_block(msf, msf->head.directory_map_block, offset / size * sizeof(uint32_t));

    return word_in_block(msf, block, offset % size);
}

/* The directory has the number of streams, their sizes, and then the blocks of each. */
static uint32_t first_block(const struct msf *msf, uint32_t stream)
{
    uint64_t index = 1 + (uint64_t)directory_word(msf, 0);

    for (uint32_t i = 0; i < stream; i++) {
        uint64_t size = directory_word(msf, 1 + i);
        index +=
            size == STREAM_ABSENT ? 0 : (size + msf->head.block_size - 1) / msf->head.block_size;
    }
    return directory_word(msf, index);
}

/* Tools that add to a PDB raise the age in its first stream, and leave that of the DBI. */
struct build_id pdb_build_id(const char *path)
{
    struct msf msf = {.fd = open_regular_file(path)};
    struct build_id id = {0};
    uint32_t guid[PE_GUID_SIZE / sizeof(uint32_t)];

    if (msf.fd < 0)
        return id;
    if (read(msf.fd, &msf.head, sizeof(msf.head)) == sizeof(msf.head) &&
        !memcmp(msf.head.magic, MSF_MAGIC, sizeof(MSF_MAGIC)) && msf.head.block_size) {
        uint32_t info = first_block(&msf, STREAM_INFO);
        for (size_t i = 0; i < ARRAY_SIZE(guid); i++)
            guid[i] = word_in_block(&msf, info, INFO_GUID_OFFSET + i * sizeof(*guid));
        id = pe_build_id((const uint8_t *)guid,
                         word_in_block(&msf, first_block(&msf, STREAM_DBI), DBI_AGE_OFFSET));
    }
    close(msf.fd);
    return id;
}

/* A module with a base of 0, and nothing in it but the path of a PDB. */
struct stub {
    char dos_header[PE_HEADER_POINTER_OFFSET];
    uint32_t header_offset;
    struct pe_header header;
    uint16_t magic;
    uint8_t optional_header[PE_DIRECTORIES_OFFSET_64 - sizeof(uint16_t)];
    uint32_t directory_count;
    struct pe_range directories[PE_DIRECTORY_COUNT];
    struct pe_section_header section;
    struct stub_data {
        struct pe_debug_entry entry;
        struct pe_codeview codeview;
        char path[PATH_MAX];
    } data;
};

/* llvm-symbolizer finds a PDB only through its module, which the developer may not have at hand,
 * and then takes any file of that name. So it gets a stub. Returns a descriptor, or -1. */
static int create_stub(const char *path)
{
    struct stub stub = {
        .dos_header = PE_DOS_MAGIC,
        .header_offset = offsetof(struct stub, header),
        .header = {PE_MAGIC, PE_MACHINE_X86_64, .section_count = 1,
                   .optional_size = offsetof(struct stub, section) - offsetof(struct stub, magic)},
        .magic = PE_MAGIC_64,
        .directory_count = PE_DIRECTORY_COUNT,
        .directories[PE_DIRECTORY_DEBUG] = {STUB_SECTION_ADDRESS, sizeof(stub.data.entry)},
        .section = {".rdata", sizeof(stub.data), STUB_SECTION_ADDRESS, sizeof(stub.data),
                    .file_offset = offsetof(struct stub, data)},
        .data.entry = {.type = PE_DEBUG_CODEVIEW,
                       .size = sizeof(stub.data.codeview) + sizeof(stub.data.path),
                       .address = STUB_SECTION_ADDRESS + offsetof(struct stub_data, codeview)},
        .data.codeview.magic = PE_CODEVIEW_MAGIC,
    };
    int fd = memfd_create("pdb-stub", MFD_CLOEXEC);

    snprintf(stub.data.path, sizeof(stub.data.path), "%s", path);
    if (fd >= 0 && write(fd, &stub, sizeof(stub)) != sizeof(stub)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int start_symbolizer(struct pdb *pdb)
{
    int stub = create_stub(pdb->path);

    if (stub < 0)
        return errno;
    char *object = xasprintf("--obj=/proc/self/fd/%d", stub);
    const char *const argv[] = {"llvm-symbolizer", "--functions=short", object, NULL};
    int error = coprocess_init(&pdb->symbolizer, argv, stub);

    free(object);
    close(stub);
    return error;
}

struct pdb *pdb_create(const char *path)
{
    struct pdb *pdb = xcalloc(1, sizeof(*pdb));

    pdb->path = xstrdup(path);
    int error = start_symbolizer(pdb);
    if (!error)
        return pdb;
    message("%s: reading it needs llvm-symbolizer, of the package llvm: %s", path, strerror(error));
    pdb_destroy(pdb);
    return NULL;
}

void pdb_destroy(struct pdb *pdb)
{
    if (!pdb)
        return;
    coprocess_finish(&pdb->symbolizer);
    strtab_finish(&pdb->strings);
    free(pdb->path);
    free(pdb);
}

static const char *keep(struct pdb *pdb, const char *text)
{
    return strcmp(text, UNKNOWN) ? strtab_get(&pdb->strings, strtab_add(&pdb->strings, text))
                                 : NULL;
}

/* It reads FILE:LINE:COLUMN, and a file on Windows has a colon too. */
static bool read_position(struct pdb *pdb, struct dwarf_frame *frame)
{
    char *text = coprocess_read(&pdb->symbolizer), *colon = NULL;

    for (int i = 0; i < 2 && text && (colon = strrchr(text, ':')); i++)
        *colon = '\0';
    if (!colon)
        return false;
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
    frame->file = keep(pdb, text);
    return true;
}

/* An answer is two lines for each function, innermost first, and then an empty one. */
static bool read_answer(struct pdb *pdb, dwarf_frames *frames)
{
    for (const char *name; (name = coprocess_read(&pdb->symbolizer));) {
        if (!*name)
            return true;
        if (!strncmp(name, ERROR_PREFIX, strlen(ERROR_PREFIX)))
            return false;
        vec_push(frames, (struct dwarf_frame){.function = keep(pdb, name)});
        if (!read_position(pdb, vec_last(frames)))
            return false;
    }
    return false;
}

void pdb_find(struct pdb *pdb, uint64_t address, dwarf_frames *frames)
{
    dwarf_frames found = {0};
    char question[32];

    if (!pdb->symbolizer.answers)
        return;
    snprintf(question, sizeof(question), "%#" PRIx64 "\n", address);
    coprocess_ask(&pdb->symbolizer, question);
    if (!read_answer(pdb, &found)) {
        message("%s: llvm-symbolizer cannot read it", pdb->path);
        coprocess_finish(&pdb->symbolizer);
    } else if (found.count && vec_last(&found)->function) {
        for (size_t i = found.count; i-- > 0;)
            vec_push(frames, found.items[i]);
    }
    vec_finish(&found);
}
