#include "timeline/jit_name.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"

#define MAX_LINE_DIGITS 9

struct name {
    struct strtab *strings;
    const char *text;
    struct jit_name_facts facts;
};

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Where the suffix starts, or NULL. */
static const char *suffix_of(const char *text, const char *suffix)
{
    size_t length = strlen(text);

    if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0)
        return NULL;
    return text + length - strlen(suffix);
}

static string_id add_span(const struct name *name, const char *start, const char *end)
{
    return strtab_add_sized(name->strings, start, (size_t)(end - start));
}

static bool set_tier(struct name *name, const char *tier, bool is_support)
{
    name->facts.tier = strtab_add(name->strings, tier);
    name->facts.is_support = is_support;
    return true;
}

/* Where ":123" starts, if the text ends in that. */
static const char *number_before(const char *start, const char *end)
{
    const char *at = end;

    while (at > start && isdigit((unsigned char)at[-1]))
        at--;
    return at > start && at < end && end - at <= MAX_LINE_DIGITS && at[-1] == ':' ? at - 1 : NULL;
}

/* Takes "file:12" or "file:12:3". */
static void set_source(struct name *name, const char *start, const char *end)
{
    const char *last = number_before(start, end);
    const char *before_last = last ? number_before(start, last) : NULL;
    const char *line = before_last ? before_last : last;

    if (line) {
        name->facts.file = add_span(name, start, line);
        name->facts.line = (uint32_t)strtoul(line + 1, NULL, 10);
    }
}

/* "JS:*draw /game/main.js:12:3", where "get " or "set " may start the function. */
static bool read_v8(struct name *name)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    static const char marks[] = "~^+*";
    static const char *const tiers[] = {"interpreter", "Sparkplug", "Maglev", "TurboFan"};
    const char *rest = NULL;

    for (size_t i = 0; !rest && i < ARRAY_SIZE(kinds); i++)
        rest = after(name->text, kinds[i]);

    const char *mark = rest && *rest ? strchr(marks, *rest) : NULL;
    if (!mark)
        return false;
    rest += 1 + (rest[1] == '\''); /* specialised to a context */

    const char *space = strchr(after(rest, "get ") || after(rest, "set ") ? rest + 4 : rest, ' ');
    if (space)
        set_source(name, space + 1, strchr(name->text, '\0'));
    name->facts.function = strtab_add(name->strings, rest);
    return set_tier(name, tiers[mark - marks], mark == marks);
}

/* "JS:fib-3-turbofan" */
static bool read_v8_wasm(struct name *name)
{
    const char *baseline = suffix_of(name->text, "-liftoff");
    const char *end = baseline ? baseline : suffix_of(name->text, "-turbofan");

    if (!end)
        return false;
    name->facts.function = add_span(name, name->text, end);
    return set_tier(name, baseline ? "Liftoff" : "TurboFan", false);
}

/* "py::draw:/game/main.py" is a trampoline into the interpreter. qprof_jit.py adds
 * "py::trace::draw:/game/main.py:12:40", and "py::side-trace::" likewise, with "#2" after
 * the second that starts there. */
static bool read_cpython(struct name *name)
{
    const char *side = after(name->text, "py::side-trace::");
    const char *trace = side ? side : after(name->text, "py::trace::");
    const char *function = trace ? trace : after(name->text, "py::");
    const char *colon = function ? strchr(function, ':') : NULL;

    if (!colon)
        return false;
    if (!trace) {
        name->facts.file = strtab_add(name->strings, colon + 1);
        return set_tier(name, "interpreter", true);
    }

    const char *number = side ? strrchr(colon, '#') : NULL;
    set_source(name, colon + 1,
               number && number > strrchr(colon, ':') ? number : strchr(colon, '\0'));
    name->facts.is_fragment = side;
    return set_tier(name, side ? "side trace" : "trace", false);
}

/* "void [Game] World::Tick()[OptimizedTier1]" */
static bool read_dotnet(struct name *name)
{
    const char *open = strrchr(name->text, '['), *close = suffix_of(name->text, "]");

    if (!open || !close || open == name->text || open[-1] != ')' ||
        !isupper((unsigned char)open[1]))
        return false;
    name->facts.function = add_span(name, name->text, open);
    name->facts.tier = add_span(name, open + 1, close);
    name->facts.is_support = !strcmp(open, "[PreJIT]");
    return true;
}

/* "[JIT] draw@main.rb:12", once for each block. */
static bool read_yjit(struct name *name)
{
    const char *at = after(name->text, "[JIT] ") ? strchr(name->text, '@') : NULL;

    if (!at)
        return false;
    set_source(name, at + 1, strchr(name->text, '\0'));
    name->facts.is_fragment = true;
    return set_tier(name, "YJIT", false);
}

/* "zjit::draw@main.rb:12" */
static bool read_zjit(struct name *name)
{
    const char *at = strchr(name->text, '@');

    if (!after(name->text, "zjit::"))
        return false;
    if (at)
        set_source(name, at + 1, strchr(name->text, '\0'));
    return set_tier(name, at ? "ZJIT" : "stub", !at);
}

static bool read_support(struct name *name)
{
    static const struct {
        const char *prefix, *tier;
    } prefixes[] = {
        {"Builtin:", "builtin"},             /* V8 */
        {"BytecodeHandler:", "interpreter"}, /* V8 */
        {"Stub:", "stub"},                   /* V8 */
        {"stub ", "stub"},                   /* .NET */
        {"stub<", "stub"},                   /* .NET */
    };

    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (after(name->text, prefixes[i].prefix))
            return set_tier(name, prefixes[i].tier, true);
    }
    return !strcmp(name->text, "Interpreter") && set_tier(name, "interpreter", true); /* HotSpot */
}

struct jit_name_facts jit_name_facts(struct strtab *strings, const char *text)
{
    static bool (*const readers[])(struct name *) = {
        read_v8, read_v8_wasm, read_cpython, read_yjit, read_zjit, read_support, read_dotnet,
    };
    struct name name = {.strings = strings, .text = text};

    for (size_t i = 0; i < ARRAY_SIZE(readers) && !readers[i](&name);)
        i++;
    if (!name.facts.function)
        name.facts.function = strtab_add(strings, text);
    return name.facts;
}

const char *jit_name_method_pattern(const char *name)
{
    if (after(name, "StubRoutines")) /* HotSpot */
        return "*.*(*)*";
    return strcmp(name, "generic_trampoline_jit") ? NULL : "*:* (*)*"; /* Mono */
}
