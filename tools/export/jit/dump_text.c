#include "export/jit/dump_text.h"

#include <inttypes.h>
#include <string.h>

#include "export/jit/exits_text.h"
#include "report/jit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"
#include "util/time.h"

#define SHOWN_BYTES 8
/* A bundled script is all on one line. */
#define LONGEST_SOURCE 100
#define MARGIN "                  "

struct printer {
    FILE *out;
    const struct jit *jit;
    const struct jit_code *code;
    struct jit_line line; /* the last that was printed */
    size_t next_note;
};

static void print_string(const struct printer *printer, string_id id)
{
    text_print_terminal(printer->out, strtab_get(&printer->jit->strings, id));
}

static void print_source_text(FILE *out, const char *path, uint32_t number)
{
    struct input_file file;

    if (input_file_init(&file, path))
        return;

    const char *at = file.bytes, *end = at ? at + file.size : NULL;
    for (uint32_t i = 1; at && i < number; i++) {
        at = memchr(at, '\n', (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    while (at && at < end && (*at == ' ' || *at == '\t'))
        at++;
    if (at) {
        char *text = xasprintf("%.*s", (int)MIN(end - at, LONGEST_SOURCE), at);
        text[strcspn(text, "\r\n")] = '\0';
        fputs(*text ? "  " : "", out);
        text_print_terminal(out, text);
        free(text);
    }
    input_file_finish(&file);
}

static void print_line(struct printer *printer, uint32_t offset)
{
    struct jit_line line = jit_line_at(printer->code, offset);
    const char *path = strtab_get(&printer->jit->strings, line.file);

    if (line.file == printer->line.file && line.line == printer->line.line)
        return;
    printer->line = line;
    fputs(MARGIN "; ", printer->out);
    text_print_terminal(printer->out, *path ? basename(path) : "(no source)");
    if (line.line) {
        fprintf(printer->out, ":%u", line.line);
        print_source_text(printer->out, path, line.line);
    }
    putc('\n', printer->out);
}

static void print_notes(struct printer *printer, uint32_t up_to_offset)
{
    const struct jit_code *code = printer->code;

    while (printer->next_note < code->notes.count &&
           code->notes.items[printer->next_note].offset <= up_to_offset) {
        fputs(MARGIN, printer->out);
        print_string(printer, code->notes.items[printer->next_note++].text);
        putc('\n', printer->out);
    }
}

static void print_count(FILE *out, uint64_t count)
{
    fprintf(out, "%8.0" PRIu64, count);
}

static void print_instruction(const struct printer *printer,
                              const struct jit_instruction *instruction, bool is_decoded)
{
    print_count(printer->out, instruction->samples);
    print_count(printer->out, instruction->inner_samples);
    fprintf(printer->out, "  %6x", instruction->offset);
    if (is_decoded) {
        uint32_t shown = MIN(instruction->size, SHOWN_BYTES);
        fputs("  ", printer->out);
        for (uint32_t i = 0; i < shown; i++)
            fprintf(printer->out, "%02x", printer->code->bytes[instruction->offset + i]);
        fprintf(printer->out, "%-*s", 2 * (SHOWN_BYTES - (int)shown) + 3,
                shown < instruction->size ? ".." : "");
        text_print_terminal(printer->out, instruction->text);
    }
    putc('\n', printer->out);
}

static void print_heading(const struct printer *printer, const struct jit_summary *summary,
                          const struct jit_entry *entry)
{
    const struct jit_code *code = printer->code;
    FILE *out = printer->out;

    print_string(printer, code->name);
    fprintf(out, "%s\n  pid %d, %s bytes at 0x%" PRIx64, code->is_uncertain ? " (uncertain)" : "",
            (int)code->pid, text_count(code->size).text, code->address);
    if (code->loaded_ns)
        fprintf(out, ", loaded at %.1f ms",
                (double)(code->loaded_ns - summary->start_ns) / NS_PER_MS);
    if (code->facts.tier) {
        fputs(", ", out);
        print_string(printer, code->facts.tier);
    }
    if (entry->compile_count > 1)
        fprintf(out, ", compile %u of %u", entry->compile, entry->compile_count);
    fprintf(out, "\n  %s samples, %s with its calls\n", text_count(code->samples).text,
            text_count(code->total_samples).text);
}

void jit_dump_text_write(FILE *out, const struct jit *jit, const struct jit_summary *summary,
                         const struct jit_entry *entry)
{
    struct printer printer = {.out = out, .jit = jit, .code = entry->code};
    const struct jit_listing *listing = entry->listing;

    print_heading(&printer, summary, entry);
    jit_exits_text_write(out, jit, entry->code);
    if (listing->problem)
        fprintf(out, "  Not disassembled: %s.\n", listing->problem);
    if (listing->instructions.count)
        fprintf(out, "\n%8s%8s  %6s\n", "samples", "inside", "offset");
    vec_foreach (instruction, &listing->instructions) {
        print_line(&printer, instruction->offset);
        print_notes(&printer, instruction->offset);
        print_instruction(&printer, instruction, !listing->problem);
    }
    if (printer.next_note < entry->code->notes.count)
        fputs("\n  Their places in the code are not known:\n", out);
    print_notes(&printer, JIT_NOTE_UNPLACED);
}
