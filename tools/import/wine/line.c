#include "import/wine/line.h"

#include <stdlib.h>

#include "import/wine/scan.h"
#include "util/time.h"

#define MAX_SECONDS_DIGITS 9
#define MAX_STEP_NS (10ll * NS_PER_S)

bool wine_time_leaps(int64_t from_ns, int64_t to_ns)
{
    return llabs(to_ns - from_ns) > MAX_STEP_NS;
}

static void scan_time(struct cursor *text, struct wine_line *line)
{
    int64_t seconds = (int64_t)scan_digits(text, 10, MAX_SECONDS_DIGITS);

    scan_text(text, ".");
    size_t left = text->left;
    int64_t fraction = (int64_t)scan_digits(text, 10, 6);
    size_t digits = left - text->left;
    if (digits != 3 && digits != 6)
        scan_fail(text);
    scan_text(text, ":");
    line->coarse = digits == 3;
    line->time_ns = seconds * NS_PER_S + fraction * (line->coarse ? NS_PER_MS : 1000);
}

static bool accept_class(struct cursor *text)
{
    return accept_text(text, "trace:") || accept_text(text, "warn:") ||
           accept_text(text, "fixme:") || accept_text(text, "err:");
}

/* From the ids on, which a process that is still starting leaves out. */
static bool parse_rest(struct cursor text, struct wine_line *line)
{
    line->pid = line->tid = 0;
    for (int ids = 0; !accept_class(&text); ids++) {
        line->pid = line->tid;
        line->tid = (uint32_t)scan_digits(&text, 16, 8);
        scan_text(&text, ":");
        if (text.failed || ids == 2)
            return false;
    }

    /* DXVK's `warn:  text` has no channel, and vkd3d-proton's functions end in a colon. */
    struct cursor channel = scan_until(&text, ':');
    if (!channel.left || *channel.at == ' ' || !text.left)
        return false;
    const uint8_t *space = memchr(text.at, ' ', text.left);
    line->function = cursor_split(&text, space ? (size_t)(space - text.at) : text.left);
    accept_text(&text, " ");
    line->message = cursor_over(text.at, text.left);
    return true;
}

static bool parse_timed(struct cursor text, struct wine_line *line)
{
    scan_time(&text, line);
    if (text.failed || !parse_rest(text, line))
        return false;
    line->timed = line->tid;
    return true;
}

/* A game that has printed "60" and no newline turns 123.456 into 60123.456. */
static void drop_stray_digits(struct wine_line *line, int64_t near_ns)
{
    if (!wine_time_leaps(near_ns, line->time_ns))
        return;

    int64_t power_ns = 10ll * NS_PER_S;
    while (power_ns <= near_ns)
        power_ns *= 10;
    if (!wine_time_leaps(near_ns, line->time_ns % power_ns) && near_ns)
        line->time_ns %= power_ns;
}

static bool find_timed(struct cursor text, struct wine_line *line)
{
    const uint8_t *end = text.at + text.left;

    for (const uint8_t *dot = text.at; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++) {
        const uint8_t *start = dot;
        while (start > text.at && dot - start < MAX_SECONDS_DIGITS && is_digit(start[-1]))
            start--;
        if (start < dot && parse_timed(cursor_over(start, (size_t)(end - start)), line))
            return true;
    }
    return false;
}

bool wine_line_find_timed(struct cursor text, int64_t near_ns, struct wine_line *line)
{
    if (!text.left || !(parse_timed(text, line) || find_timed(text, line)))
        return false;
    drop_stray_digits(line, near_ns);
    return true;
}

bool wine_line_find(struct cursor text, int64_t near_ns, struct wine_line *line)
{
    if (wine_line_find_timed(text, near_ns, line))
        return true;
    line->timed = false;
    return parse_rest(text, line);
}
