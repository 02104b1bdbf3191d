#include "import/file_kinds.h"

#include <string.h>

#include "import/readers.h"
#include "util/alloc.h"
#include "util/cursor.h"

#define MAGIC(text) text, sizeof(text) - 1
#define TEXT_SAMPLE_SIZE 512

struct signature {
    const char *magic;
    size_t size;
    const char *text;
};

static const struct signature flaws[] = {
    {MAGIC("7z\274\257"), "a 7-Zip archive that is cut off, damaged or encrypted"},
    {MAGIC("PK\3\4"), "a zip archive that is cut off or damaged"},
    {MAGIC("Rar!"), "a RAR archive, which must be unpacked first"},
    {MAGIC("\037\235"), "packed by compress, which `gunzip` undoes"},
    {MAGIC("\211LZO"), "packed by lzop, which `lzop -d` undoes"},
};

static const struct signature kinds[] = {
    {MAGIC("\177ELF"), "a program, a library or a core dump"},
    {MAGIC("MZ"), "a Windows program or library"},
    {MAGIC("Microsoft C/C++ MSF"), "a PDB, whose folder goes with --symbols"},
    {MAGIC("\211PNG"), "a picture"},
    {MAGIC("\377\330\377"), "a picture"},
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

static const char *look_up(const struct input_file *file, const struct signature *table,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (file->size >= table[i].size && !memcmp(file->bytes, table[i].magic, table[i].size))
            return table[i].text;
    }
    return NULL;
}

/* Each character of ASCII has a zero byte there, which is the first or the second. */
static bool is_unmarked_utf16(const struct input_file *file)
{
    const unsigned char *bytes = file->bytes;
    size_t units = MIN(file->size, TEXT_SAMPLE_SIZE) / 2, plain = 0;
    bool is_big_endian = !bytes[0];

    for (size_t i = 0; i < units; i++)
        plain += !bytes[2 * i + !is_big_endian] && is_text(&bytes[2 * i + is_big_endian], 1);
    return plain > units * 3 / 4 && bytes[0] < 0xfe;
}

const char *file_flaw(const struct input_file *file)
{
    const char *flaw = look_up(file, flaws, ARRAY_SIZE(flaws));

    if (!flaw && is_unmarked_utf16(file))
        flaw = "UTF-16 text without a byte order mark; save it as UTF-8";
    return flaw ? flaw : readers_find_flaw(file);
}

const char *file_kind(const struct input_file *file)
{
    const unsigned char *bytes = file->bytes;
    const char *kind = look_up(file, kinds, ARRAY_SIZE(kinds));

    if (kind)
        return kind;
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
