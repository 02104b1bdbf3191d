#include <fnmatch.h>
#include <string.h>

#include "analysis/jit/summary.h"
#include "cli/options/command.h"
#include "export/jit/dump_text.h"
#include "export/jit/json.h"
#include "export/jit/text.h"
#include "import/import.h"
#include "privacy/timeline_mask.h"
#include "timeline/facts.h"
#include "util/alloc.h"
#include "util/message.h"

enum {
    OPTION_JSON,
    OPTION_DUMP,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_ALL,
};

static const struct command_option options[] = {
    [OPTION_JSON] = {"json", 0, NULL, "print JSON, with an entry for every load"},
    [OPTION_DUMP] = {"dump", 0, "PATTERN", "disassemble the code whose name holds or matches this"},
    [OPTION_SORT] = {"sort", 0, "samples|time|size|compiles", "order the lists by this"},
    [OPTION_TOP] = {"top", 'n', "COUNT", "print only this many of each list"},
    [OPTION_ALL] = {"all", 0, NULL, "also list interpreter code and stubs that have no samples"},
};

struct request {
    bool as_json;
    const char *pattern;
    enum jit_order order;
    struct jit_text_options text;
};

static bool read_order(const char *key, enum jit_order *order)
{
    static const char *const keys[] = {
        [JIT_BY_SAMPLES] = "samples",
        [JIT_BY_TIME] = "time",
        [JIT_BY_SIZE] = "size",
        [JIT_BY_COMPILES] = "compiles",
    };

    for (size_t i = 0; key && i < ARRAY_SIZE(keys); i++) {
        if (!strcmp(key, keys[i])) {
            *order = (enum jit_order)i;
            return true;
        }
    }
    if (key)
        command_usage_error(&jit_command, "--sort takes samples, time, size or compiles, not '%s'",
                            key);
    return !key;
}

static void write_dumps(const struct jit *jit, const jit_summary_list *summaries)
{
    size_t count = 0;

    vec_foreach (summary, summaries) {
        vec_foreach (entry, &summary->entries) {
            if (!entry->listing)
                continue;
            fputs(count++ ? "\n" : "", stdout);
            jit_dump_text_write(stdout, jit, summary, entry);
        }
    }
}

static void write_answer(const struct jit *jit, const jit_summary_list *summaries,
                         const struct request *request)
{
    if (request->as_json) {
        jit_json_write(stdout, jit, summaries, request->pattern);
    } else if (request->pattern) {
        write_dumps(jit, summaries);
    } else {
        vec_foreach (summary, summaries) {
            fputs(summary > summaries->items ? "\n" : "", stdout);
            jit_text_write(stdout, jit, summary, &request->text);
        }
    }
}

/* A script's process has the script's name, and a game may link the interpreter in. */
static bool ran_python(const struct timeline *timeline)
{
    vec_foreach (process, &timeline->processes) {
        if (!fnmatch("python*", strtab_get(&timeline->strings, process->name), 0))
            return true;
    }
    vec_foreach (binary, &timeline->profile.binaries) {
        const char *file = basename(strtab_get(&timeline->strings, binary->path));
        if (!fnmatch("python[0-9]*", file, 0) || !fnmatch("libpython[0-9]*", file, 0))
            return true;
    }
    return false;
}

static const char *advice_for_no_code(const struct timeline *timeline)
{
    bool had_switch = facts_include(timeline, "jit");

    if (ran_python(timeline))
        return had_switch ? "Python's JIT describes its code only under 'python3 -m qprof_jit "
                            "SCRIPT', which takes CPython 3.14 or later"
                          : "for Python's JIT, record 'python3 -m qprof_jit SCRIPT' with --jit; it "
                            "takes CPython 3.14 or later";
    return had_switch ? "the program compiled nothing, or its runtime needs a switch of its own, "
                        "such as Ruby's --yjit-perf"
                      : "'qprof record --jit' makes runtimes describe theirs";
}

static bool answer(struct timeline *timeline, const struct request *request)
{
    jit_summary_list summaries = jit_summarise(timeline);

    vec_foreach (summary, &summaries)
        jit_summary_sort(summary, request->order);

    if (!summaries.count)
        message("no JIT code in these inputs; %s", advice_for_no_code(timeline));

    bool ok = !request->pattern || jit_summaries_list(&summaries, &timeline->jit, request->pattern,
                                                      request->text.most_rows);
    if (ok)
        write_answer(&timeline->jit, &summaries, request);
    else
        message("no code matches '%s'", request->pattern);
    jit_summaries_finish(&summaries);
    return ok;
}

static int run(const struct arguments *arguments)
{
    struct import_options inputs = {
        .paths = (const char *const *)arguments->operands,
        .path_count = arguments->operand_count,
    };
    struct request request = {
        .as_json = arguments_get(arguments, OPTION_JSON),
        .pattern = arguments_get(arguments, OPTION_DUMP),
        .order = arguments_get(arguments, OPTION_JSON) ? JIT_BY_TIME : JIT_BY_SAMPLES,
        .text.with_all = arguments_get(arguments, OPTION_ALL),
    };
    uint32_t top = UINT32_MAX;
    struct timeline timeline;

    if (!inputs.path_count)
        return command_usage_error(&jit_command, "name a capture, a jitdump or a perf map");
    if (!read_order(arguments_get(arguments, OPTION_SORT), &request.order) ||
        !arguments_number(&jit_command, arguments, OPTION_TOP, 1, UINT32_MAX, &top))
        return EXIT_USAGE;
    if (request.as_json && arguments_get(arguments, OPTION_TOP))
        return command_usage_error(&jit_command, "--top is for text; JSON lists every load");
    request.text.most_rows = top;

    timeline_init(&timeline);
    bool ok = import_inputs(&timeline, &inputs);
    /* A dump quotes the source, which it finds by its true path. */
    if (ok && (request.as_json || !request.pattern))
        timeline_mask_users(&timeline, &inputs);
    ok = ok && answer(&timeline, &request);
    timeline_finish(&timeline);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command jit_command = {
    .name = "jit",
    .synopsis = "INPUT... [--json] [--dump PATTERN]",
    .summary = "List what was compiled at run time, when, and how hot it ran",
    .description = "An INPUT is a capture from 'qprof record --jit', a perf.data, a jitdump or a "
                   "perf map.",
    .options = options,
    .option_count = ARRAY_SIZE(options),
    .run = run,
};
