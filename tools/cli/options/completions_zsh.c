#include "cli/options/completions.h"

#define QUOTE "'\\''"

static const struct completers completers = {
    .file = "_files",
    .folder = "_files -/",
    .pid = "_pids",
    .nothing = " ",
    .before_words = "(",
    .after_words = ")",
};

static void write_option(FILE *out, const struct command_option *option)
{
    /* The star keeps an option on offer, since some may be repeated. */
    fputs(option->argument ? " \\\n            '*'" : " \\\n            ", out);
    if (option->letter)
        fprintf(out, "{-%c%s,", option->letter, option->argument ? "+" : "");
    fprintf(out, "--%s%s%s'[", option->name, option->argument ? "=" : "",
            option->letter ? "}" : "");
    completions_write_quoted(out, option->help, QUOTE, "[]\\");
    fputc(']', out);
    if (option->argument) {
        fprintf(out, ":%s:", option->name);
        completions_write_value(out, &completers, option->argument);
    }
    fputc('\'', out);
}

static void write_command(FILE *out, const struct command *command)
{
    fprintf(out, "    %s)\n        _arguments -s -S", command->name);
    for (size_t i = 0; i < command->option_count; i++)
        write_option(out, &command->options[i]);
    write_option(out, &help_option);
    if (command->runs_program) {
        fputs(" \\\n            '(-)1:program:_command_names -e' '*:: :_normal", out);
    } else {
        fputs(" \\\n            '*:operand:", out);
        completions_write_value(out, &completers, command->operand);
    }
    fputs("'\n        ;;\n", out);
}

void completions_write_zsh(FILE *out)
{
    fputs("#compdef qprof\n\n_qprof() {\n    local -a names=(\n", out);
    for (size_t i = 0; i < command_count; i++) {
        fprintf(out, "        '%s:", commands[i]->name);
        completions_write_quoted(out, commands[i]->summary, QUOTE, "\\");
        fputs("'\n", out);
    }
    fputs("    )\n"
          "    if ((CURRENT == 2)); then\n"
          "        _arguments '--help[list the commands]' '--version[print the version]' \\\n"
          "            '1: :{_describe command names}'\n"
          "        return\n"
          "    fi\n"
          "    shift words\n"
          "    ((CURRENT--))\n"
          "    case $words[1] in\n",
          out);
    for (size_t i = 0; i < command_count; i++)
        write_command(out, commands[i]);
    fputs("    esac\n"
          "}\n"
          "\n"
          "# This file is either loaded from fpath, or sourced.\n"
          "if [[ $funcstack[1] == _qprof ]]; then\n"
          "    _qprof \"$@\"\n"
          "else\n"
          "    compdef _qprof qprof\n"
          "fi\n",
          out);
}
