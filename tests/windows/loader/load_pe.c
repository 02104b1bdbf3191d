/*
 * load_pe LIBRARY ROUNDS [stop]
 *
 * Maps a Windows library as Wine does, and calls its entry point, which may import nothing. Debian
 * has a 32-bit Wine only as a foreign architecture. `stop` traps just before the call.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/pe/pe_format.h"

#define PAGE 4096
#define ENTRY_OFFSET 16

typedef __attribute__((ms_abi)) int entry_function(int rounds);

int main(int argc, char **argv)
{
    int fd = open(argv[1], O_RDONLY);
    const char *file = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);

    if (file == MAP_FAILED)
        return EXIT_FAILURE;

    const struct pe_header *header =
        (void *)(file + *(uint32_t *)(file + PE_HEADER_POINTER_OFFSET));
    const char *optional = (const char *)(header + 1);
    const struct pe_section_header *sections = (void *)(optional + header->optional_size);
    char *base = *(char **)(optional + (sizeof(base) == 8 ? PE_BASE_OFFSET_64 : PE_BASE_OFFSET_32));
    size_t size = *(uint32_t *)(optional + PE_IMAGE_SIZE_OFFSET);
    int flags = MAP_PRIVATE | MAP_FIXED;

    if (mmap(base, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0) != base ||
        mmap(base, PAGE, PROT_READ, flags, fd, 0) != base)
        return EXIT_FAILURE;
    for (const struct pe_section_header *s = sections; s < sections + header->section_count; s++) {
        if (pread(fd, base + s->address, s->file_size, s->file_offset) < 0 ||
            (s->flags & PE_SECTION_EXECUTABLE &&
             mprotect(base + s->address, s->size, PROT_READ | PROT_EXEC)))
            return EXIT_FAILURE;
    }

    entry_function *entry = (entry_function *)(base + *(uint32_t *)(optional + ENTRY_OFFSET));
    if (argc > 3)
        raise(SIGTRAP);
    return entry((int)strtol(argv[2], NULL, 10));
}
