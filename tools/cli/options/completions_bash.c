#include "cli/options/completions.h"

static const struct completers completers = {
    .file = "compopt -o default",
    .folder = "compopt -o dirnames",
    .pid = "_qprof_words \"$(cd /proc && echo [0-9]*)\"",
    .nothing = ":",
    .before_words = "_qprof_words '",
    .after_words = "'",
};

/* In COMP_WORDS, --output=x is three words. */
static const char helpers[] =
    "# Completion for qprof.\n"
    "_qprof_words() {\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$cur\")\n"
    "}\n"
    "\n"
    "# The program starts at word $1. The bash-completion package knows its arguments.\n"
    "_qprof_run() {\n"
    "    if declare -F _command_offset >/dev/null; then\n"
    "        _command_offset \"$1\"\n"
    "    else\n"
    "        compopt -o default\n"
    "        (($1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- \"$cur\")\n"
    "    fi\n"
    "}\n"
    "\n"
    "# $1 lists the options that take a value. Fails if the cursor is still among qprof's own.\n"
    "_qprof_program() {\n"
    "    local i word\n"
    "    for ((i = 2; i <= COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if [[ $word == -- ]] && ((i < COMP_CWORD)); then\n"
    "            _qprof_run $((i + 1))\n"
    "            return 0\n"
    "        elif [[ $word != -* ]]; then\n"
    "            _qprof_run $i\n"
    "            return 0\n"
    "        elif [[ $1 == *\" $word \"* ]]; then\n"
    "            [[ ${COMP_WORDS[++i]-} != = ]] || ((++i))\n"
    "        fi\n"
    "    done\n"
    "    return 1\n"
    "}\n"
    "\n"
    "_qprof() {\n"
    "    local cur=$2 prev=$3\n"
    "    [[ $prev != = ]] || prev=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        [[ $cur == -* ]] && _qprof_words '--help --version' && return\n"
    "        ";

static void write_names(FILE *out, const struct command_option *option, const char *separator)
{
    if (option->letter)
        fprintf(out, "-%c%s", option->letter, separator);
    fprintf(out, "--%s", option->name);
}

static void write_program(FILE *out, const struct command *command)
{
    fputs("        _qprof_program ' ", out);
    for (size_t i = 0; i < command->option_count; i++) {
        if (command->options[i].argument) {
            write_names(out, &command->options[i], " ");
            fputc(' ', out);
        }
    }
    fputs("' && return\n", out);
}

static void write_command(FILE *out, const struct command *command)
{
    fprintf(out, "    %s)\n", command->name);
    if (command->runs_program)
        write_program(out, command);

    fputs("        case $prev/$cur in\n", out);
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        if (!option->argument)
            continue;
        fputs("        ", out);
        write_names(out, option, "/* | ");
        fputs("/*) ", out);
        completions_write_value(out, &completers, option->argument);
        fputs(" ;;\n", out);
    }

    fputs("        \"$prev\"/-*) _qprof_words '", out);
    for (size_t i = 0; i < command->option_count; i++)
        fprintf(out, "--%s ", command->options[i].name);
    fprintf(out, "--%s' ;;\n        *) ", help_option.name);
    completions_write_value(out, &completers, command->operand);
    fputs(" ;;\n        esac\n        ;;\n", out);
}

void completions_write_bash(FILE *out)
{
    fputs(helpers, out);
    completions_write_value(out, &completers, "COMMAND");
    fputs("\n        return\n    fi\n    case ${COMP_WORDS[1]} in\n", out);
    for (size_t i = 0; i < command_count; i++)
        write_command(out, commands[i]);
    fputs("    esac\n}\n\ncomplete -F _qprof qprof\n", out);
}
