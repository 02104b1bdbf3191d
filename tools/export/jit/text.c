#include "export/jit/text.h"

#include <inttypes.h>
#include <string.h>

#include "export/jit/exits_text.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/time.h"

#define BAR_WIDTH 40

struct table {
    FILE *out;
    const struct jit *jit;
    const struct jit_summary *summary;
    const struct jit_text_options *options;
    int tier_width; /* 0 if no name tells one */
};

struct tally {
    uint64_t count, bytes;
};

typedef bool entry_filter(const struct table *table, const struct jit_entry *entry);

static bool is_compiled(const struct table *table, const struct jit_entry *entry)
{
    (void)table;
    return !entry->code->facts.is_support;
}

static bool is_recompile(const struct table *table, const struct jit_entry *entry)
{
    (void)table;
    return entry->compile > 1;
}

static bool is_hidden(const struct table *table, const struct jit_entry *entry)
{
    (void)table;
    return entry->code->is_uncertain && !entry->code->first_seen_ns &&
           !entry->code->facts.is_support;
}

static bool is_unseen(const struct table *table, const struct jit_entry *entry)
{
    return table->summary->total.samples && jit_code_is_unseen(entry->code);
}

static bool is_left_out(const struct table *table, const struct jit_entry *entry)
{
    return entry->code->facts.is_support && !entry->code->total_samples &&
           !table->options->with_all;
}

static bool is_in_main_list(const struct table *table, const struct jit_entry *entry)
{
    return !is_unseen(table, entry) && !is_hidden(table, entry) && !is_left_out(table, entry);
}

static struct tally tally(const struct table *table, entry_filter *filter)
{
    struct tally sum = {0};

    vec_foreach (entry, &table->summary->entries) {
        if (filter(table, entry)) {
            sum.count++;
            sum.bytes += entry->code->size;
        }
    }
    return sum;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void write_tally(const struct table *table, const char *label, entry_filter *filter)
{
    struct tally sum = tally(table, filter);

    fprintf(table->out, "  %-20s%s %s, %s bytes\n", label, text_count(sum.count).text,
            sum.count == 1 ? "piece" : "pieces", text_count(sum.bytes).text);
}

static void write_totals(const struct table *table)
{
    const struct jit_summary *summary = table->summary;
    const struct jit_usage *total = &summary->total;

    text_print_terminal(table->out, *summary->name ? summary->name : "process");
    fprintf(table->out, " (pid %d)\n", (int)summary->pid);
    write_tally(table, "compiled", is_compiled);
    write_tally(table, "recompiled", is_recompile);
    if (!total->samples) {
        fprintf(table->out, "  %-20snone, so what ran is not known\n", "samples");
        return;
    }
    write_tally(table, "never seen running", is_unseen);
    fprintf(table->out, "  %-20s%s: %.1f%% in compiled code, %.1f%% in the interpreter and stubs\n",
            "samples", text_count(total->samples).text, percent(total->compiled, total->samples),
            percent(total->support, total->samples));
}

static void write_bar(FILE *out, const struct jit_usage *step)
{
    for (uint64_t i = 0; i < BAR_WIDTH; i++) {
        uint64_t at = (2 * i + 1) * step->samples / (2 * BAR_WIDTH);
        putc(at < step->compiled ? '#' : at < step->compiled + step->support ? '-' : ' ', out);
    }
}

static void write_warm_up(const struct table *table)
{
    const struct jit_summary *summary = table->summary;
    bool has_times = false;

    vec_foreach (entry, &summary->entries)
        has_times |= entry->code->loaded_ns != 0;
    fprintf(table->out,
            "\nWarm-up: the share of samples in compiled code (#), and in the interpreter and "
            "stubs (-)\n%10s  %-*s%s %6s %8s%s\n",
            "from ms", BAR_WIDTH - 2, "0%", "100%", "share", "samples",
            has_times ? "  compiles" : "");
    vec_foreach (step, &summary->steps) {
        int64_t from_ms = (step - summary->steps.items) * summary->step_ns / NS_PER_MS;
        fprintf(table->out, "%10" PRId64 "  |", from_ms);
        write_bar(table->out, step);
        if (step->samples)
            fprintf(table->out, "| %5.0f%%", percent(step->compiled, step->samples));
        else
            fprintf(table->out, "| %6s", "");
        fprintf(table->out, " %8" PRIu64, step->samples);
        if (has_times)
            fprintf(table->out, " %9" PRIu64, step->loads);
        putc('\n', table->out);
    }
}

static void write_row(const struct table *table, const struct jit_entry *entry)
{
    const struct jit_code *code = entry->code;
    const char *tier = strtab_get(&table->jit->strings, code->facts.tier);
    char loaded[32] = "-", compile[32] = "-";

    if (code->loaded_ns)
        snprintf(loaded, sizeof(loaded), "%.1f",
                 (double)(code->loaded_ns - table->summary->start_ns) / NS_PER_MS);
    if (entry->compile)
        snprintf(compile, sizeof(compile), "%u/%u", entry->compile, entry->compile_count);
    fprintf(table->out, "%10s %8u %8s %8" PRIu64 " %8" PRIu64 "  ", loaded, code->size, compile,
            code->samples, code->total_samples);
    text_print_terminal(table->out, tier);
    fprintf(table->out, "%*s", table->tier_width - (int)strlen(tier), "");
    text_print_terminal(table->out, strtab_get(&table->jit->strings, code->name));
    fputs(code->is_uncertain ? " (uncertain)\n" : "\n", table->out);
}

static void write_list(struct table *table, const char *title, entry_filter *filter)
{
    uint64_t count = tally(table, filter).count, written = 0;

    if (!count)
        return;
    table->tier_width = 0;
    vec_foreach (entry, &table->summary->entries) {
        size_t length = strlen(strtab_get(&table->jit->strings, entry->code->facts.tier));
        if (length && filter(table, entry))
            table->tier_width = MAX(table->tier_width, (int)MAX(length, strlen("tier")) + 2);
    }
    fprintf(table->out, "\n%s\n%10s %8s %8s %8s %8s  %-*s%s\n", title, "loaded ms", "bytes",
            "compile", "samples", "total", table->tier_width, table->tier_width ? "tier" : "",
            "name");
    vec_foreach (entry, &table->summary->entries) {
        if (filter(table, entry) && written++ < table->options->most_rows)
            write_row(table, entry);
    }
    if (count > table->options->most_rows)
        fprintf(table->out, "%10s and %s more\n", "...",
                text_count(count - table->options->most_rows).text);
}

static void write_exits(const struct table *table)
{
    uint64_t written = 0;

    vec_foreach (entry, &table->summary->entries) {
        if (!entry->code->exits.count || written == table->options->most_rows)
            continue;
        fputs(written++ ? "  " : "\nExits that lead to another trace\n  ", table->out);
        text_print_terminal(table->out, strtab_get(&table->jit->strings, entry->code->name));
        putc('\n', table->out);
        jit_exits_text_write(table->out, table->jit, entry->code);
    }
}

void jit_text_write(FILE *out, const struct jit *jit, const struct jit_summary *summary,
                    const struct jit_text_options *options)
{
    struct table table = {out, jit, summary, options, 0};
    uint64_t left_out = tally(&table, is_left_out).count;

    write_totals(&table);
    if (summary->total.samples)
        write_warm_up(&table);
    write_list(&table, summary->total.samples ? "Seen running" : "Code", is_in_main_list);
    write_list(&table, "Perhaps running: a later entry at its address has the samples", is_hidden);
    write_list(&table, "Compiled, and never seen running", is_unseen);
    write_exits(&table);
    if (left_out)
        fprintf(out, "\n--all adds %s %s of the interpreter and stubs with no samples.\n",
                text_count(left_out).text, left_out == 1 ? "piece" : "pieces");
}
