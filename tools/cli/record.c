#include "record/record.h"

#include "cli/options/command.h"
#include "cli/summary.h"
#include "common/value.h"
#include "record/launch/injection.h"
#include "record/launch/jit_switches.h"
#include "record/launch/wine_switches.h"
#include "util/alloc.h"
#include "util/time.h"

#define TEXT_OF(macro) TEXT(macro)
#define TEXT(number) #number

enum {
    OPTION_OUTPUT,
    OPTION_PID,
    OPTION_FREQUENCY,
    OPTION_STACK_SIZE,
    OPTION_RENDER_PASSES,
    OPTION_NO_ITT,
    OPTION_JIT,
    OPTION_LABELS,
    OPTION_WINE_LOG,
    OPTION_QUEUE_PROFILE,
    OPTION_KEEP_ARGUMENTS,
    OPTION_NO_VERDICT,
    OPTION_KEEP_HITCHES,
    OPTION_HITCH_MS,
    OPTION_PAUSED,
    OPTION_DELAY,
    OPTION_DURATION,
    OPTION_MAX_SIZE,
};

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "DIR", "the capture folder (default: a new one, here)"},
    [OPTION_PID] = {"pid", 'p', "PID", "attach to a running process, until it ends or Ctrl-C"},
    [OPTION_FREQUENCY] = {"frequency", 'F', "HZ",
                          "samples per second of CPU time (default: up to " TEXT_OF(
                              RECORD_DEFAULT_FREQUENCY_HZ) ")"},
    [OPTION_STACK_SIZE] =
        {"stack-size", 0, "BYTES",
         "stack to unwind per sample; 0 for frame pointers (default: up to " TEXT_OF(
             RECORD_MAX_STACK_SIZE) ")"},
    [OPTION_RENDER_PASSES] = {"render-passes", 0, NULL,
                              "time render passes, whatever the settings say"},
    [OPTION_NO_ITT] = {"no-itt", 0, NULL, "leave the ITT collector off"},
    [OPTION_JIT] = {"jit", 0, NULL, "make node, Python, .NET, Java and others name their JIT code"},
    [OPTION_LABELS] = {"labels", 0, NULL, "make DXVK and vkd3d-proton pass on their debug markers"},
    [OPTION_WINE_LOG] = {"wine-log", 0, NULL, "gather Wine's log of waits, signals and file reads"},
    [OPTION_QUEUE_PROFILE] = {"queue-profile", 0, NULL, "gather vkd3d-proton's queue profile"},
    [OPTION_KEEP_ARGUMENTS] = {"keep-arguments", 0, NULL,
                               "note the program's arguments, with any password among them"},
    [OPTION_NO_VERDICT] = {"no-verdict", 0, NULL, "end at once, without the short report"},
    [OPTION_KEEP_HITCHES] = {"keep-hitches", 0, NULL, "keep only the time around slow frames"},
    [OPTION_HITCH_MS] = {"hitch-ms", 0, "MS", "the same, for frames that are longer than this"},
    [OPTION_PAUSED] = {"paused", 0, NULL, "record nothing until `qprof start` or `qprof save`"},
    [OPTION_DELAY] = {"delay", 0, "TIME", "start after this time, such as 30, 500ms or 10min"},
    [OPTION_DURATION] = {"duration", 0, "TIME", "stop this long after each start"},
    [OPTION_MAX_SIZE] = {"max-size", 0, "SIZE",
                         "stop at this size (default: 8G, or half of the free space)"},
};

static bool is_time(const char *text)
{
    int64_t ns;

    return value_seconds(text, &ns);
}

static bool is_length(const char *text)
{
    int64_t ns;

    return value_seconds(text, &ns) && ns;
}

static bool is_milliseconds(const char *text)
{
    int64_t ns;

    return value_number(text, NS_PER_MS, &ns) && ns;
}

static bool is_size(const char *text)
{
    uint64_t bytes;

    return value_bytes(text, &bytes) && bytes;
}

/* These options are settings, which the sampler and the injected libraries read alike. */
static bool set_rules(const struct arguments *arguments)
{
    static const struct {
        size_t option;
        const char *variable;
        bool (*is_valid)(const char *text); /* NULL for a switch */
        const char *expected;
    } rules[] = {
        {OPTION_KEEP_HITCHES, "QPROF_KEEP_HITCHES", NULL, NULL},
        {OPTION_HITCH_MS, "QPROF_KEEP_HITCHES", NULL, NULL},
        {OPTION_HITCH_MS, "QPROF_HITCH_MS", is_milliseconds, "a number above 0"},
        {OPTION_PAUSED, "QPROF_PAUSED", NULL, NULL},
        {OPTION_DELAY, "QPROF_DELAY", is_time, "a time, such as 30, 500ms or 10min"},
        {OPTION_DURATION, "QPROF_DURATION", is_length,
         "a time above 0, such as 30, 500ms or 10min"},
        {OPTION_MAX_SIZE, "QPROF_MAX_SIZE", is_size, "a size above 0, such as 500M or 2G"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        const char *text = arguments_get(arguments, rules[i].option);
        if (text && rules[i].is_valid && !rules[i].is_valid(text)) {
            command_usage_error(&record_command, "--%s takes %s, not '%s'",
                                options[rules[i].option].name, rules[i].expected, text);
            return false;
        }
        if (text)
            setenv(rules[i].variable, rules[i].is_valid ? text : "1", 1);
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    static const size_t set_at_start[] = {
        OPTION_RENDER_PASSES, OPTION_JIT,          OPTION_LABELS,  OPTION_WINE_LOG,
        OPTION_QUEUE_PROFILE, OPTION_KEEP_HITCHES, OPTION_HITCH_MS};
    struct record_options chosen = {
        .folder = arguments_get(arguments, OPTION_OUTPUT),
        .command = arguments->operands,
        .frequency_hz = RECORD_DEFAULT_FREQUENCY_HZ,
        .stack_size = RECORD_MAX_STACK_SIZE,
        .stack_may_shrink = !arguments_get(arguments, OPTION_STACK_SIZE),
        .frequency_may_drop = !arguments_get(arguments, OPTION_FREQUENCY),
        .takes_jit_files = arguments_get(arguments, OPTION_JIT),
        .keeps_arguments = arguments_get(arguments, OPTION_KEEP_ARGUMENTS),
        .wine_log = arguments_get(arguments, OPTION_WINE_LOG),
        .queue_profile = arguments_get(arguments, OPTION_QUEUE_PROFILE),
        .summarise = arguments_get(arguments, OPTION_NO_VERDICT) ? NULL : summary_print,
    };
    uint32_t pid = 0;

    if (!arguments_number(&record_command, arguments, OPTION_PID, 1, INT32_MAX, &pid) ||
        !arguments_number(&record_command, arguments, OPTION_FREQUENCY, 1, RECORD_MAX_FREQUENCY_HZ,
                          &chosen.frequency_hz) ||
        !arguments_number(&record_command, arguments, OPTION_STACK_SIZE, 0, RECORD_MAX_STACK_SIZE,
                          &chosen.stack_size) ||
        !set_rules(arguments))
        return EXIT_USAGE;
    if (!pid == !arguments->operand_count)
        return command_usage_error(&record_command, "give either a command to run, or -p PID");
    if (chosen.folder && !*chosen.folder)
        chosen.folder = NULL; /* an unset variable in a launcher's options must not keep the game
                                 from starting */
    for (size_t i = 0; pid && i < ARRAY_SIZE(set_at_start); i++) {
        if (arguments_get(arguments, set_at_start[i]))
            return command_usage_error(&record_command,
                                       "--%s cannot be switched on in a running process",
                                       options[set_at_start[i]].name);
    }

    if (arguments_get(arguments, OPTION_RENDER_PASSES))
        injection_enable_render_passes();
    if (!arguments_get(arguments, OPTION_NO_ITT))
        injection_enable_itt();
    if (arguments_get(arguments, OPTION_JIT))
        jit_switches_set(chosen.command);
    if (arguments_get(arguments, OPTION_LABELS))
        wine_switches_enable_labels();
    chosen.pid = (pid_t)pid;
    chosen.stack_size = (chosen.stack_size + 7) & ~7u;
    return record(&chosen);
}

const struct command record_command = {
    .name = "record",
    .synopsis = "[-o DIR] -- COMMAND... | [-o DIR] -p PID",
    .summary = "Run a program with the layer on, and sample it",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .runs_program = true,
    .run = run,
};
