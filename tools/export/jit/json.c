#include "export/jit/json.h"

#include <inttypes.h>

#include "report/jit.h"
#include "util/json_writer.h"

#define SCHEMA 1
#define ENTRY_DEPTH 4
#define INSTRUCTION_DEPTH 6

static void write_name(struct json_writer *json, const char *key, const struct jit *jit,
                       string_id id)
{
    json_string(json, key, id ? strtab_get(&jit->strings, id) : NULL);
}

/* 0 stands for what is not known. */
static void write_known(struct json_writer *json, const char *key, int64_t value)
{
    if (value)
        json_int(json, key, value);
    else
        json_null(json, key);
}

static void write_offset(struct json_writer *json, uint32_t offset)
{
    if (offset == JIT_NOTE_UNPLACED)
        json_null(json, "offset");
    else
        json_uint(json, "offset", offset);
}

static void write_instructions(struct json_writer *json, const struct jit *jit,
                               const struct jit_entry *entry)
{
    const struct jit_code *code = entry->code;
    const struct jit_listing *listing = entry->listing;

    json_begin_array(json, "instructions");
    vec_foreach (instruction, &listing->instructions) {
        struct jit_line line = jit_line_at(code, instruction->offset);
        json_begin_object(json, NULL);
        json_uint(json, "offset", instruction->offset);
        json_string(json, "text", listing->problem ? NULL : instruction->text);
        write_name(json, "file", jit, line.file);
        write_known(json, "line", line.line);
        json_uint(json, "samples", instruction->samples);
        json_uint(json, "inner_samples", instruction->inner_samples);
        json_end_object(json);
    }
    json_end_array(json);

    json_begin_array(json, "notes");
    vec_foreach (note, &code->notes) {
        json_begin_object(json, NULL);
        write_offset(json, note->offset);
        write_name(json, "text", jit, note->text);
        json_end_object(json);
    }
    json_end_array(json);
}

/* As a number it would lose bits in most readers. */
static void write_address(struct json_writer *json, const char *key, uint64_t address)
{
    char text[sizeof("0x") + 16];

    snprintf(text, sizeof(text), "0x%" PRIx64, address);
    json_string(json, key, text);
}

static void write_exits(struct json_writer *json, const struct jit *jit,
                        const struct jit_code *code)
{
    json_begin_array(json, "exits");
    vec_foreach (exit, &code->exits) {
        struct jit_line line = jit_exit_line(code, exit);

        json_begin_object(json, NULL);
        json_uint(json, "exit", exit->number);
        write_offset(json, exit->offset);
        write_name(json, "guard", jit, exit->guard);
        write_name(json, "file", jit, line.file);
        write_known(json, "line", line.line);
        write_name(json, "to", jit, jit_code(jit, exit->target)->name);
        write_address(json, "to_address", jit_code(jit, exit->target)->address);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_entry(struct json_writer *json, const struct jit *jit,
                        const struct jit_entry *entry)
{
    const struct jit_code *code = entry->code;
    struct jit_line start = jit_line_at(code, 0);

    write_name(json, "name", jit, code->name);
    json_uint(json, "size", code->size);
    write_known(json, "loaded_ns", code->loaded_ns);
    json_uint(json, "samples", code->samples);
    json_uint(json, "total_samples", code->total_samples);
    write_known(json, "first_seen_ns", code->first_seen_ns);
    write_known(json, "unloaded_ns", code->unloaded_ns);
    write_address(json, "address", code->address);
    write_known(json, "tid", code->tid);
    json_bool(json, "compiled", !code->facts.is_support);
    write_name(json, "function", jit, code->facts.function);
    write_name(json, "tier", jit, code->facts.tier);
    write_known(json, "compile", entry->compile);
    write_known(json, "compiles", entry->compile_count);
    write_name(json, "file", jit, start.file);
    write_known(json, "line", start.line);
    json_bool(json, "uncertain", code->is_uncertain);
    write_exits(json, jit, code);
}

static void write_usage(struct json_writer *json, const struct jit_usage *usage)
{
    json_uint(json, "samples", usage->samples);
    json_uint(json, "compiled_samples", usage->compiled);
    json_uint(json, "runtime_samples", usage->support);
    json_uint(json, "compiles", usage->loads);
}

static void write_warm_up(struct json_writer *json, const struct jit_summary *summary)
{
    json_begin_array(json, "warm_up");
    vec_foreach (step, &summary->steps) {
        json_begin_object(json, NULL);
        json_int(json, "start_ns",
                 summary->start_ns + (step - summary->steps.items) * summary->step_ns);
        json_real(json, "duration_ms", (double)summary->step_ns / 1e6);
        write_usage(json, step);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_process(struct json_writer *json, const struct jit *jit,
                          const struct jit_summary *summary, bool only_listed)
{
    json_begin_object(json, NULL);
    json_int(json, "pid", summary->pid);
    json_string(json, "name", *summary->name ? summary->name : NULL);
    write_usage(json, &summary->total);
    write_warm_up(json, summary);
    json_begin_array(json, "code");
    vec_foreach (entry, &summary->entries) {
        if (only_listed && !entry->listing)
            continue;
        json_begin_object(json, NULL);
        write_entry(json, jit, entry);
        if (entry->listing)
            write_instructions(json, jit, entry);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void jit_json_write(FILE *out, const struct jit *jit, const jit_summary_list *summaries,
                    bool only_listed)
{
    struct json_writer json = {.out = out,
                               .indented_depth = only_listed ? INSTRUCTION_DEPTH : ENTRY_DEPTH};

    json_begin_object(&json, NULL);
    json_int(&json, "schema", SCHEMA);
    json_begin_array(&json, "processes");
    vec_foreach (summary, summaries)
        write_process(&json, jit, summary, only_listed);
    json_end_array(&json);
    json_end_object(&json);
}
