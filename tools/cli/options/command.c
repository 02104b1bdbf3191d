#include "cli/options/command.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "cli/options/help.h"
#include "cli/options/manual.h"
#include "cli/options/suggestion.h"
#include "util/alloc.h"
#include "util/message.h"

/* What getopt_long() returns for the option at index 0 of a table. */
#define FIRST_OPTION 256
#define KEEP_GOING (-1)

const struct command *command_find(const char *name)
{
    struct suggestion suggestion = {.typed = name + strspn(name, "-")};

    for (size_t i = 0; i < command_count; i++) {
        if (!strcmp(name, commands[i]->name))
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    suggestion_offer(&suggestion, "version");

    if (suggestion.best)
        message("unknown command '%s'; did you mean '%s%s'?", name,
                strcmp(suggestion.best, "version") ? "" : "--", suggestion.best);
    else if (!access(name, F_OK))
        message("unknown command '%s'; to explain that capture, run: qprof report %s", name, name);
    else
        message("unknown command '%s'; 'qprof --help' lists them", name);
    return NULL;
}

int command_usage_error(const struct command *command, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *mistake = xvasprintf(format, args);
    va_end(args);

    message("%s: %s", command->name, mistake);
    fprintf(stderr, "usage: qprof %s %s\n", command->name, command->synopsis);
    free(mistake);
    return EXIT_USAGE;
}

static int refuse_option(const struct command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    char *typed = xasprintf("%.*s", (int)strcspn(name, "="), name);
    struct suggestion suggestion = {.typed = typed};

    for (size_t i = 0; i < command->option_count; i++)
        suggestion_offer(&suggestion, command->options[i].name);
    suggestion_offer(&suggestion, help_option.name);
    free(typed);

    if (suggestion.best)
        return command_usage_error(command, "unknown option %s; did you mean --%s?", word,
                                   suggestion.best);
    if (optopt)
        return command_usage_error(command, "unknown option -%c", optopt);
    return command_usage_error(command, "unknown option %s", word);
}

/* The word that getopt_long() has just read, given where it started. It skips operands, and moves
 * past a run of letters only after the last. */
static const char *word_read(char **argv, int start)
{
    while (argv[start + 1] && (argv[start][0] != '-' || !argv[start][1]))
        start++;
    return argv[start];
}

static bool is_option(const struct command *command, const char *word)
{
    for (size_t i = 0; !strncmp(word, "--", 2) && i < command->option_count; i++) {
        if (!strcmp(word + 2, command->options[i].name))
            return true;
    }
    return false;
}

static int take_option(const struct command *command, struct arguments *arguments, int code,
                       const char *word)
{
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];

        if (code != FIRST_OPTION + (int)i && code != option->letter)
            continue;
        if (option->argument && !strchr(word, '=') && is_option(command, optarg))
            return command_usage_error(command, "%s needs a value before %s", word, optarg);
        vec_push(&arguments->options[i], option->argument ? optarg : "");
        return KEEP_GOING;
    }
    if (code == 'h') {
        help_write_command(stdout, command);
        return EXIT_SUCCESS;
    }
    if (code == ':')
        return command_usage_error(command, "%s needs a value", word);
    if (optopt >= FIRST_OPTION)
        return command_usage_error(command, "%s takes no value", word);
    return refuse_option(command, word);
}

static int parse(const struct command *command, struct arguments *arguments, int argc, char **argv)
{
    struct option *names = xcalloc(command->option_count + 2, sizeof(*names));
    char *letters = xcalloc(2 * command->option_count + sizeof("+:h"), 1);
    char *next_letter = stpcpy(letters, command->runs_program ? "+:h" : ":h");
    int status = KEEP_GOING;

    names[command->option_count] = (struct option){.name = "help", .val = 'h'};
    for (size_t i = 0; i < command->option_count; i++) {
        const struct command_option *option = &command->options[i];
        names[i] = (struct option){option->name, !!option->argument, NULL, FIRST_OPTION + (int)i};
        if (option->letter)
            *next_letter++ = option->letter;
        if (option->letter && option->argument)
            *next_letter++ = ':';
    }

    while (status == KEEP_GOING) {
        int start = optind, code = getopt_long(argc, argv, letters, names, NULL);
        if (code == -1)
            break;
        status = take_option(command, arguments, code, word_read(argv, start));
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    if (status == KEEP_GOING && optind < argc && command->operand && !*command->operand)
        status = command_usage_error(command, "unexpected '%s'", argv[optind]);

    free(letters);
    free(names);
    return status;
}

int command_run(const struct command *command, int argc, char **argv)
{
    struct arguments arguments = {.options = xcalloc(command->option_count, sizeof(option_values))};
    int status = parse(command, &arguments, argc, argv);

    if (status == KEEP_GOING)
        status = command->run(&arguments);
    if (fflush(stdout) || ferror(stdout)) {
        message("standard output: %s", strerror(errno));
        status = EXIT_FAILURE;
    }

    for (size_t i = 0; i < command->option_count; i++)
        vec_finish(&arguments.options[i]);
    free(arguments.options);
    return status;
}

const char *arguments_get(const struct arguments *arguments, size_t option)
{
    const option_values *values = &arguments->options[option];

    return values->count ? *vec_last(values) : NULL;
}

bool arguments_number(const struct command *command, const struct arguments *arguments,
                      size_t option, uint32_t lowest, uint32_t highest, uint32_t *value)
{
    const char *text = arguments_get(arguments, option);
    char *end;

    if (!text)
        return true;
    long long number = strtoll(text, &end, 10);
    if (end == text || *end || number < lowest || number > highest) {
        command_usage_error(command, "--%s takes a number from %u to %u, not '%s'",
                            command->options[option].name, lowest, highest, text);
        return false;
    }
    *value = (uint32_t)number;
    return true;
}

enum {
    OPTION_MAN,
};

static const struct command_option help_options[] = {
    [OPTION_MAN] = {"man", 0, NULL, "print the manual page, in roff"},
};

static int run_help(const struct arguments *arguments)
{
    bool as_manual = arguments_get(arguments, OPTION_MAN);

    if (arguments->operand_count + as_manual > 1)
        return command_usage_error(&help_command, "give one command, or --man");
    if (as_manual) {
        manual_write(stdout);
    } else if (!arguments->operand_count) {
        help_write_overview(stdout);
    } else {
        const struct command *command = command_find(arguments->operands[0]);
        if (!command)
            return EXIT_USAGE;
        help_write_command(stdout, command);
    }
    return EXIT_SUCCESS;
}

const struct command help_command = {
    .name = "help",
    .synopsis = "[COMMAND | --man]",
    .summary = "List the commands, or explain one",
    .options = help_options,
    .option_count = ARRAY_SIZE(help_options),
    .operand = "COMMAND",
    .run = run_help,
};
