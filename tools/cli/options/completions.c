#include "cli/options/completions.h"

#include <string.h>

#include "cli/options/suggestion.h"
#include "util/alloc.h"

static const struct {
    const char *name;
    void (*write)(FILE *out);
} shells[] = {
    {"bash", completions_write_bash},
    {"zsh", completions_write_zsh},
    {"fish", completions_write_fish},
};

static void write_words(FILE *out, const char *value)
{
    if (!strcmp(value, "COMMAND")) {
        for (size_t i = 0; i < command_count; i++)
            fprintf(out, "%s%s", i ? " " : "", commands[i]->name);
    } else {
        for (; *value; value++)
            fputc(*value == '|' ? ' ' : *value, out);
    }
}

void completions_write_value(FILE *out, const struct completers *completers, const char *value)
{
    if (!value || !strcmp(value, "FILE")) {
        fputs(completers->file, out);
    } else if (!strcmp(value, "DIR")) {
        fputs(completers->folder, out);
    } else if (!strcmp(value, "PID")) {
        fputs(completers->pid, out);
    } else if (!strcmp(value, "COMMAND") || strchr(value, '|')) {
        fputs(completers->before_words, out);
        write_words(out, value);
        fputs(completers->after_words, out);
    } else {
        fputs(completers->nothing, out);
    }
}

void completions_write_quoted(FILE *out, const char *text, const char *quote, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs(quote, out);
        else
            fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static int run(const struct arguments *arguments)
{
    struct suggestion suggestion = {.typed = arguments->operands[0]};

    for (size_t i = 0; arguments->operand_count == 1 && i < ARRAY_SIZE(shells); i++) {
        suggestion_offer(&suggestion, shells[i].name);
        if (!strcmp(suggestion.typed, shells[i].name)) {
            shells[i].write(stdout);
            return EXIT_SUCCESS;
        }
    }
    if (suggestion.best)
        return command_usage_error(&completions_command, "unknown shell '%s'; did you mean %s?",
                                   suggestion.typed, suggestion.best);
    return command_usage_error(&completions_command, "name one of these shells");
}

const struct command completions_command = {
    .name = "completions",
    .synopsis = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .description = "Installing qprof puts these where shells look for them. From a tarball, load "
                   "one with 'source <(qprof completions bash)', the same for zsh, or 'qprof "
                   "completions fish | source'.",
    .operand = "bash|zsh|fish",
    .run = run,
};
