/* Logs hold whatever a program prints, its command line and environment too. So a copy has only
 * what qprof reads. A dash stands for any other line, which keeps the lines' numbers and counts. */
#include "import/io/text_stream.h"
#include "import/perf/perf_script_line.h"
#include "import/wine/event.h"
#include "import/wine/log.h"
#include "privacy/copy.h"
#include "util/alloc.h"

#define LEFT_OUT "-"

struct text_copy {
    struct copy *copy;
    bool in_sample;
};

static void put(struct copy *copy, const char *text)
{
    copy_plain(copy, cursor_over(text, strlen(text)));
}

static void copy_each_line(struct copy *copy, const struct input_file *file,
                           void (*copy_line)(struct text_copy *text, struct cursor line))
{
    struct text_stream *stream = text_stream_create(file);
    struct text_copy text = {.copy = copy};

    for (struct cursor line; text_stream_next(stream, &line);) {
        if (line.left)
            copy_line(&text, line);
        put(copy, "\n");
    }
    text_stream_destroy(stream);
}

static void copy_whole_line(struct text_copy *text, struct cursor line)
{
    copy_masked(text->copy, line);
}

void copy_lines(struct copy *copy, const struct input_file *file)
{
    copy_each_line(copy, file, copy_whole_line);
}

/* --header prints the host's name and the command line, which may go on for several lines. */
static void copy_script_line(struct text_copy *text, struct cursor line)
{
    char *draft = copy_draft(text->copy, line);
    struct script_sample sample;
    struct script_frame frame;

    if (!strncmp(draft, "# ", 2) || !strcmp(draft, "#")) {
        text->in_sample = false;
        copy_plain(text->copy, strncmp(draft, "# clockid: ", 11) ? cursor_over("#", 1) : line);
    } else if (script_parse_sample(draft, &sample) ||
               (text->in_sample && script_parse_frame(draft, &frame))) {
        text->in_sample = true;
        copy_masked(text->copy, line);
    } else {
        put(text->copy, LEFT_OUT);
    }
}

void copy_perf_script(struct copy *copy, const struct input_file *file)
{
    copy_each_line(copy, file, copy_script_line);
}

/* A game's unfinished output may come before a line's time, which has the last dot so far. */
static const uint8_t *start_of_time(struct cursor text, const struct wine_line *line)
{
    const uint8_t *start = memrchr(text.at, '.', (size_t)(line->function.at - text.at));

    while (start > text.at && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return start;
}

/* Returns what is left of `text`, in which another line may run on. */
static struct cursor copy_timed_line(struct copy *copy, struct cursor text,
                                     const struct wine_line *line)
{
    const uint8_t *start = start_of_time(text, line), *end = text.at + text.left;
    struct wine_event event;
    struct wine_line next;

    wine_event_parse(line, &event);
    if (event.kind > WINE_DAMAGED) {
        bool has_path = event.kind == WINE_OPEN || event.kind == WINE_LOAD;
        copy_masked(copy,
                    bytes_between(start, has_path ? event.text.at + event.text.left + 1 : end));
        return bytes_between(end, end);
    }

    struct cursor rest = bytes_between(line->function.at, end);
    const uint8_t *cut = line->function.at + line->function.left;
    if (wine_line_find_timed(rest, 0, &next))
        cut = MIN(cut, start_of_time(rest, &next));
    copy_masked(copy, bytes_between(start, cut));
    put(copy, " " LEFT_OUT);
    return rest;
}

static void copy_wine_line(struct text_copy *text, struct cursor bytes)
{
    struct wine_line line;

    if (wine_line_find_timed(bytes, 0, &line)) {
        do
            bytes = copy_timed_line(text->copy, bytes, &line);
        while (wine_line_find_timed(bytes, 0, &line));
        return;
    }

    struct cursor used = wine_log_used_part(bytes);
    if (used.left)
        copy_masked(text->copy, used);
    else
        put(text->copy, LEFT_OUT);
}

void copy_wine_log(struct copy *copy, const struct input_file *file)
{
    copy_each_line(copy, file, copy_wine_line);
}
