#include "cli/options/completions.h"

static const struct completers completers = {
    .file = " -F",
    .folder = " -f -a '(__fish_complete_directories (commandline -ct))'",
    .pid = " -f -a '(__fish_complete_pids)'",
    .nothing = " -f",
    .before_words = " -f -a '",
    .after_words = "'",
};

static const char helpers[] =
    "# Completion for qprof.\n"
    "function __qprof_runs\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$argv[1]\"\n"
    "end\n"
    "\n"
    "# The arguments are the options that take a value.\n"
    "function __qprof_program\n"
    "    set -l words (commandline -opc)[3..]\n"
    "    while string match -q -- '-?*' \"$words[1]\"\n"
    "        set -l word $words[1]\n"
    "        set -e words[1]\n"
    "        test $word = --; and break\n"
    "        contains -- $word $argv; and set -e words[1]\n"
    "    end\n"
    "    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct)\"\")\"\"\n"
    "end\n"
    "\n"
    "complete -c qprof -f\n"
    "complete -c qprof -n '__qprof_runs' -l help -d 'List the commands'\n"
    "complete -c qprof -n '__qprof_runs' -l version -d 'Print the version'\n";

static void end_with_help(FILE *out, const char *help)
{
    fputs(" -d '", out);
    completions_write_quoted(out, help, "\\'", "\\");
    fputs("'\n", out);
}

static void begin_rule(FILE *out, const struct command *command)
{
    fprintf(out, "complete -c qprof -n '__qprof_runs %s'", command->name);
}

static void write_option(FILE *out, const struct command *command,
                         const struct command_option *option)
{
    begin_rule(out, command);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    fprintf(out, " -l %s", option->name);
    if (option->argument) {
        fputs(" -r", out);
        completions_write_value(out, &completers, option->argument);
    }
    end_with_help(out, option->help);
}

static void write_program(FILE *out, const struct command *command)
{
    fputs(" -a '(__qprof_program", out);
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        if (option->argument && option->letter)
            fprintf(out, " -%c", option->letter);
        if (option->argument)
            fprintf(out, " --%s", option->name);
    }
    fputs(")'", out);
}

static void write_command(FILE *out, const struct command *command)
{
    fprintf(out, "\ncomplete -c qprof -n '__qprof_runs' -a %s", command->name);
    end_with_help(out, command->summary);
    for (size_t i = 0; i < command->option_count; i++)
        write_option(out, command, &command->options[i]);
    write_option(out, command, &help_option);

    begin_rule(out, command);
    if (command->runs_program)
        write_program(out, command);
    else
        completions_write_value(out, &completers, command->operand);
    fputc('\n', out);
}

void completions_write_fish(FILE *out)
{
    fputs(helpers, out);
    for (size_t i = 0; i < command_count; i++)
        write_command(out, commands[i]);
}
