#include "cli/options/help.h"

#include <string.h>

#define WIDTH 80
#define HELP_COLUMN 27

/* The cursor is at `column`, where further lines start too. */
static void write_wrapped(FILE *out, const char *text, int column)
{
    for (int at = column; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");

        if (at > column && at + 1 + length > WIDTH)
            at = fprintf(out, "\n%*s", column, "") - 1;
        at += fprintf(out, "%s%.*s", at > column ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const struct command_option *option)
{
    int at = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

    at += fprintf(out, "--%s", option->name);
    if (option->argument)
        at += fprintf(out, " %s", option->argument);
    if (at >= HELP_COLUMN) {
        fputc('\n', out);
        at = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - at, "");
    write_wrapped(out, option->help, HELP_COLUMN);
}

void help_write_command(FILE *out, const struct command *command)
{
    fprintf(out, "usage: qprof %s %s\n\n%s.\n\n", command->name, command->synopsis,
            command->summary);
    if (command->description) {
        write_wrapped(out, command->description, 0);
        fputc('\n', out);
    }
    for (size_t i = 0; i < command->option_count; i++)
        write_option(out, &command->options[i]);
    write_option(out, &help_option);
}

void help_write_overview(FILE *out)
{
    fputs("usage: qprof COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < command_count; i++)
        write_wrapped(out, commands[i]->summary, fprintf(out, "  %-12s ", commands[i]->name));
    fputs("\n'qprof COMMAND --help' lists a command's options, and 'qprof --version' prints\n"
          "the version.\n",
          out);
}
