#include "import/file_kinds.h"

#include <string.h>

#include "util/alloc.h"
#include "util/cursor.h"

#define MAGIC(text) text, sizeof(text) - 1
#define TEXT_SAMPLE_SIZE 512

static const struct {
    const char *magic;
    size_t size;
    const char *kind;
} kinds[] = {
    {MAGIC("\177ELF"), "a program, a library or a core dump"},
    {MAGIC("MZ"), "a Windows program or library"},
    {MAGIC("Microsoft C/C++ MSF"), "a PDB, whose folder goes with --symbols"},
    {MAGIC("\211PNG"), "a picture"},
    {MAGIC("\377\330\377"), "a picture"},
    {MAGIC("\3757zXZ"), "packed by xz, which `unxz` undoes"},
    {MAGIC("BZh"), "packed by bzip2, which `bunzip2` undoes"},
    {MAGIC("7z\274\257"), "a 7-Zip archive, which must be unpacked first"},
    {MAGIC("Rar!"), "a RAR archive, which must be unpacked first"},
    {MAGIC("\037\213"), "packed by gzip, but no Wine log, queue profile or tar archive"},
    {MAGIC("\050\265\057\375"), "packed by zstd, but no Wine log, queue profile or tar archive"},
    {MAGIC("RDOC"), "a RenderDoc capture"},
    {MAGIC("GFXR"), "a GFXReconstruct capture"},
    {MAGIC("<"), "a web page or other markup"},
    {MAGIC("{"), "JSON, such as a finished trace or report"},
};

static bool is_text(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < ' ' && bytes[i] != '\t' && bytes[i] != '\n' && bytes[i] != '\r' &&
            bytes[i] != '\033')
            return false;
    }
    return true;
}

const char *file_kind(const struct input_file *file)
{
    const unsigned char *bytes = file->bytes;

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (file->size >= kinds[i].size && !memcmp(bytes, kinds[i].magic, kinds[i].size))
            return kinds[i].kind;
    }
    if (is_text(bytes, MIN(file->size, TEXT_SAMPLE_SIZE)))
        return "text without any line that qprof knows";
    /* The tag of Trace.packet. */
    return bytes[0] == '\n' ? "most likely a finished Perfetto trace" : "";
}

bool file_is_own_output(const struct input_file *file)
{
    const unsigned char *bytes = file->bytes;
    size_t size = MIN(file->size, TEXT_SAMPLE_SIZE);

    return (bytes[0] == '\n' && !is_text(bytes, size)) ||
           memmem(bytes, size, MAGIC("{\n  \"displayTimeUnit\": \"ns\"")) ||
           memmem(bytes, size, MAGIC("<title>qprof</title>"));
}

static bool take_field_head(struct cursor *bytes, const char *tag)
{
    for (; *tag; tag++) {
        if (cursor_u8(bytes) != (uint8_t)*tag)
            return false;
    }
    while (cursor_u8(bytes) & 0x80) /* the length */
        ;
    return true;
}

/* Trace.packet, TracePacket.compressed_packets, and zlib's header. */
bool file_is_own_trace(const struct input_file *file)
{
    struct cursor bytes = cursor_over(file->bytes, file->size);

    return take_field_head(&bytes, "\n") && take_field_head(&bytes, "\x92\x03") &&
           cursor_u8(&bytes) == 0x78;
}
