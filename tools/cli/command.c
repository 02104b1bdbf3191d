#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

/* What getopt_long() returns for the option at index 0 of a table. */
#define FIRST_OPTION 256
#define KEEP_GOING (-1)

static void print_option(const struct command_option *option)
{
    char *form = xasprintf("--%s %s", option->name, option->argument ? option->argument : "");

    if (option->letter)
        printf("  -%c, %-20s %s\n", option->letter, form, option->help);
    else
        printf("      %-20s %s\n", form, option->help);
    free(form);
}

static void print_help(const struct command *command)
{
    printf("usage: qprof %s %s\n\n%s.\n\n", command->name, command->synopsis, command->summary);
    for (size_t i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
    print_option(&(struct command_option){"help", 'h', NULL, "show this help"});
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

static int take_option(const struct command *command, struct arguments *arguments, int code,
                       const char *word)
{
    for (size_t i = 0; i < command->option_count; i++) {
        if (code == FIRST_OPTION + (int)i || code == command->options[i].letter) {
            vec_push(&arguments->options[i], command->options[i].argument ? optarg : "");
            return KEEP_GOING;
        }
    }
    if (code == 'h') {
        print_help(command);
        return EXIT_SUCCESS;
    }
    if (code == ':')
        return command_usage_error(command, "%s needs a value", word);
    if (optopt >= FIRST_OPTION)
        return command_usage_error(command, "%s takes no value", word);
    if (optopt)
        return command_usage_error(command, "unknown option -%c", optopt);
    return command_usage_error(command, "unknown option %s", word);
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
        int code = getopt_long(argc, argv, letters, names, NULL);
        if (code == -1)
            break;
        status = take_option(command, arguments, code, argv[optind - 1]);
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);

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
