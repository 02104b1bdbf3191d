#include "import/perf/perf_script_line.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/names/msvc_demangle.h"
#include "util/time.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define BLANKS " \t"
#define ADDRESS_WIDTH 16
#define MIN_ADDRESS_DIGITS 3

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

/* Returns the end of "seconds.fraction:", or NULL. */
static char *parse_time(char *text, int64_t *time_ns)
{
    size_t whole = strspn(text, DIGITS);
    size_t fraction = whole && text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    char *end = text + whole + 1 + fraction;
    long long seconds = strtoll(text, NULL, 10);

    if (!fraction || fraction > 9 || *end != ':' || seconds >= MAX_TIME_NS / NS_PER_S)
        return NULL;
    *time_ns = strtoll(text + whole + 1, NULL, 10);
    for (; fraction < 9; fraction++)
        *time_ns *= 10;
    *time_ns += seconds * NS_PER_S;
    return end + 1;
}

bool script_has_time(char *line)
{
    int64_t time_ns;

    for (char *word = line; *word; word = skip_blanks(word + strcspn(word, BLANKS))) {
        if (parse_time(word, &time_ns))
            return true;
    }
    return false;
}

bool script_has_address(const char *line)
{
    for (const char *at = line; *at;) {
        size_t blanks = strspn(at, BLANKS), length = strcspn(at + blanks, BLANKS);
        if (blanks && blanks + length > ADDRESS_WIDTH && length >= MIN_ADDRESS_DIGITS &&
            length <= ADDRESS_WIDTH && strspn(at + blanks, HEX_DIGITS) == length)
            return true;
        at += blanks + length;
    }
    return false;
}

/* Returns the end of "[pid/]tid [[cpu]] seconds:", or NULL. */
static char *parse_ids_and_time(char *text, struct script_sample *sample)
{
    char *end;

    sample->pid = 0;
    sample->cpu = UINT32_MAX;
    sample->tid = (int32_t)strtol(text, &end, 10);
    if (end != text && *end == '/') {
        sample->pid = sample->tid;
        sample->tid = (int32_t)strtol(text = end + 1, &end, 10);
    }
    if (end == text || *end != ' ')
        return NULL;

    end = skip_blanks(end);
    if (*end == '[') {
        sample->cpu = (uint32_t)strtol(end + 1, &end, 10);
        if (*end != ']')
            return NULL;
        end = skip_blanks(end + 1);
    }
    return parse_time(end, &sample->time_ns);
}

static void parse_event(char *text, struct script_sample *sample)
{
    char *at = skip_blanks(text);
    char *next = skip_blanks(at + strspn(at, DIGITS));
    size_t length = strcspn(next, BLANKS);
    bool has_event = length && next[length - 1] == ':' && (next == at || next[-1] == ' ');

    sample->period = has_event ? strtoull(at, NULL, 10) : 0;
    sample->event = has_event ? next : "";
    sample->rest = has_event ? skip_blanks(next + length) : at;
    if (has_event)
        next[length - 1] = '\0';
}

/* A thread's name may hold blanks and numbers, so each word is tried as the end of it. */
bool script_parse_sample(char *line, struct script_sample *sample)
{
    char *name = skip_blanks(line), *name_end = name;

    for (char *word = name; *word; word = skip_blanks(name_end)) {
        char *after = parse_ids_and_time(word, sample);
        if (after) {
            parse_event(after, sample);
            sample->name = word == name ? "" : name;
            *name_end = '\0';
            return true;
        }
        name_end = word + strcspn(word, BLANKS);
    }
    return false;
}

/* Cuts the bracketed path off the end. Both it and a C++ name may hold brackets of their own. */
static const char *cut_path(char *text)
{
    size_t length = strlen(text);
    int depth = 0;

    if (!length || text[length - 1] != ')')
        return "";
    for (size_t i = length; i-- > 1;) {
        depth += (text[i] == ')') - (text[i] == '(');
        if (depth)
            continue;
        if (text[i - 1] != ' ')
            break;
        text[i - 1] = text[length - 1] = '\0';
        return text + i + 1;
    }
    return "";
}

bool script_parse_frame(char *line, struct script_frame *frame)
{
    char *address = skip_blanks(line), *rest = address + strspn(address, HEX_DIGITS);

    if (rest == address || (*rest && *rest != ' '))
        return false;
    frame->address = strtoull(address, NULL, 16);
    frame->path = cut_path(rest);
    frame->is_inlined = !strcmp(frame->path, "inlined");
    if (frame->is_inlined || !strcmp(frame->path, "[unknown]"))
        frame->path = "";

    char *offset = strrchr(rest, '+');
    if (offset && !strncmp(offset, "+0x", 3))
        *offset = '\0';
    rest = skip_blanks(rest);
    if (!is_msvc_name(rest))
        rest[strcspn(rest, "@")] = '\0';
    frame->function = strcmp(rest, "[unknown]") ? rest : "";
    return true;
}
