#include "cli/options/manual.h"

#include "cli/options/table.h"

static const char description[] =
    ".SH DESCRIPTION\n"
    "qprof puts a Vulkan program's CPU samples, Vulkan calls and GPU work on one timeline,\n"
    "and says what held up each slow frame.\n"
    "The program needs no change.\n"
    ".PP\n"
    "An\n.I INPUT\n"
    "is a capture folder, or any file that qprof reads, told apart by its content.\n"
    "Every command takes\n.BR \\-\\-help .\n";

static const char ending[] =
    ".SH ENVIRONMENT\n"
    "These are read by the layer, inside the program.\n"
    "Its other settings are in\n.IR docs/reference/layer.md .\n"
    ".TP\n.B QPROF\n"
    "1 switches the layer on without\n.BR \"qprof record\" ,\nand so without CPU samples.\n"
    ".TP\n.B QPROF_DIR\n"
    "The capture folder, which is made if it is missing.\n"
    ".TP\n.B QPROF_DISABLE\n"
    "1 overrides\n.BR QPROF .\n"
    ".PP\n"
    "These are read by qprof itself.\n"
    ".TP\n.B DEBUGINFOD_URLS\n"
    "Servers to ask for debug files.\n"
    ".TP\n.B NO_COLOR\n"
    "Keeps colour out of a report.\n"
    ".TP\n.B BROWSER\n"
    "The browser that\n.B qprof open\nstarts.\n"
    ".TP\n.B TMPDIR\n"
    "Where temporary files go.\n"
    ".SH FILES\n"
    ".TP\n.I \\(ti/qprof\\-captures\n"
    "Where the layer records without\n.BR QPROF_DIR .\n"
    ".SH EXIT STATUS\n"
    "0 done, 1 failed, 2 wrong usage.\n"
    ".B qprof record\n"
    "exits with the status of the program.\n"
    ".SH EXAMPLES\n"
    "Record a program, and ask why its frames were slow:\n"
    ".PP\n.RS\n.nf\n"
    "qprof record \\-o cap \\-\\- qprof\\-demo\n"
    "qprof report cap\n"
    ".fi\n.RE\n.PP\n"
    "Record a game in Steam, with these launch options:\n"
    ".PP\n.RS\n.nf\n"
    "qprof record \\-\\- %command%\n"
    ".fi\n.RE\n"
    ".SH SEE ALSO\n"
    ".BR perf (1)\n"
    ".PP\n"
    "The full manual is in\n.IR share/doc/qprof ,\nunder the prefix where qprof is installed.\n";

/* What roff would take for a request, or turn into typographic characters, stays as typed. */
static void write_text(FILE *out, const char *text)
{
    if (*text == '.')
        fputs("\\&", out);
    for (; *text; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '~'  ? "\\(ti"
                                             : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*text, out);
    }
}

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_text(out, text);
    fputs(after, out);
}

static void write_synopsis(FILE *out, const struct command *command)
{
    write_between(out, "\\fBqprof ", command->name, "\\fR ");
    write_between(out, "", command->synopsis, "\n");
}

static void write_option(FILE *out, const struct command_option *option)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    write_between(out, "\\fB\\-\\-", option->name, "\\fR");
    if (option->argument)
        write_between(out, " \\fI", option->argument, "\\fR");
    write_between(out, "\n", option->help, "\n");
}

static void write_command(FILE *out, const struct command *command)
{
    write_between(out, ".SS qprof ", command->name, "\n");
    write_between(out, "", command->summary, ".\n");
    if (command->description)
        write_between(out, "", command->description, "\n");
    for (size_t i = 0; i < command->option_count; i++)
        write_option(out, &command->options[i]);
}

void manual_write(FILE *out)
{
    fputs(".TH QPROF 1 " QPROF_DATE " \"qprof " QPROF_VERSION "\"\n.nh\n.ad l\n"
          ".SH NAME\nqprof \\- find out why a Vulkan program's frames were slow\n"
          ".SH SYNOPSIS\n",
          out);
    for (size_t i = 0; i < command_count; i++) {
        write_synopsis(out, commands[i]);
        fputs(".br\n", out);
    }
    fputs(".B qprof \\-\\-version\n", out);
    fputs(description, out);
    fputs(".SH COMMANDS\n", out);
    for (size_t i = 0; i < command_count; i++)
        write_command(out, commands[i]);
    fputs(ending, out);
}
