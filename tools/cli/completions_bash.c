#include "cli/completions.h"

static const struct completers completers = {
    .file = "_filedir",
    .folder = "_filedir -d",
    .pid = "_pids",
    .nothing = ":",
    .before_words = "_qprof_words '",
    .after_words = "'",
};

/* In COMP_WORDS, --output=x is three words. */
static const char helpers[] =
    "# Completion for qprof. It needs the bash-completion package.\n"
    "_qprof_words() {\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$cur\")\n"
    "}\n"
    "\n"
    "# $1 lists the options that take a value. Fails if the cursor is still among qprof's own.\n"
    "_qprof_program() {\n"
    "    local i word\n"
    "    for ((i = 2; i <= COMP_CWORD; i++)); do\n"
    "        word=${COMP_WORDS[i]}\n"
    "        if [[ $word == -- ]] && ((i < COMP_CWORD)); then\n"
    "            _command_offset $((i + 1))\n"
    "            return 0\n"
    "        elif [[ $word != -* ]]; then\n"
    "            _command_offset $i\n"
    "            return 0\n"
    "        elif [[ $1 == *\" $word \"* ]]; then\n"
    "            [[ ${COMP_WORDS[++i]-} != = ]] || ((++i))\n"
    "        fi\n"
    "    done\n"
    "    return 1\n"
    "}\n"
    "\n"
    "_qprof() {\n"
    "    local cur prev words cword split\n"
    "    _init_completion -s || return\n"
    "    if ((cword == 1)); then\n"
    "        [[ $cur == -* ]] && _qprof_words '--help --version' && return\n"
    "        ";

static void write_names(FILE *out, const struct command_option *option, char separator)
{
    if (option->letter)
        fprintf(out, "-%c%c", option->letter, separator);
    fprintf(out, "--%s", option->name);
}

static void write_program(FILE *out, const struct command *command)
{
    fputs("        _qprof_program ' ", out);
    for (size_t i = 0; i < command->option_count; i++) {
        if (command->options[i].argument) {
            write_names(out, &command->options[i], ' ');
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
        fputs("        @(", out);
        write_names(out, option, '|');
        fputs(")/*) ", out);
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
    fputs("\n        return\n    fi\n    case ${words[1]} in\n", out);
    for (size_t i = 0; i < command_count; i++)
        write_command(out, commands[i]);
    fputs("    esac\n}\n\ncomplete -F _qprof qprof\n", out);
}
