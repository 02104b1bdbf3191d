#include "export/report/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

#define LABEL_WIDTH 12
#define NARROWEST 60
#define LOWEST 24

struct terminal terminal_for(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
    struct terminal terminal = {.out = out};
    struct winsize size;

    if (!isatty(fileno(out)))
        return terminal;
    terminal.has_colour = !(no_colour && *no_colour) && !(type && !strcmp(type, "dumb"));
    if (!ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col >= NARROWEST) {
        terminal.width = size.ws_col - 1u; /* leaves room for a comma after a word */
        terminal.height = MAX(size.ws_row, LOWEST);
    }
    return terminal;
}

/* Takes every character for one column wide, and knows the escapes. */
static size_t width_of(const char *text)
{
    size_t width = 0;

    for (size_t size; *text; text += MAX(size, 1)) {
        size = text_char_size(text);
        width += size && (unsigned char)*text >= ' ' ? 1 : strlen("\\xff");
    }
    return width;
}

static void move_to(struct terminal *terminal, bool on_new_line, size_t column)
{
    terminal->line += on_new_line;
    if (terminal->out)
        fprintf(terminal->out, "%s%*s", on_new_line ? "\n" : "",
                (int)(on_new_line ? column : column - terminal->column), "");
    terminal->column = column;
}

/* A word comes with the spaces before it. */
static void print_word(struct terminal *terminal, const char *word)
{
    size_t spaces = strspn(word, " "), width = width_of(word);

    if (terminal->width && spaces && terminal->column + width > terminal->width &&
        terminal->column > terminal->indent) {
        move_to(terminal, true, terminal->indent);
        word += spaces;
        width -= spaces;
    }
    if (terminal->out)
        text_print_terminal(terminal->out, word);
    terminal->column += width;
}

void terminal_print(struct terminal *terminal, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_BAD] = "31", [STYLE_GOOD] = "32"};
    bool is_styled = terminal->out && terminal->has_colour && style != STYLE_PLAIN;
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);

    if (is_styled)
        fprintf(terminal->out, "\033[%sm", codes[style]);
    for (char *word = text, *end; *word; word = end) {
        end = strchrnul(word + strspn(word, " "), ' ');
        char next = *end;
        *end = '\0';
        print_word(terminal, word);
        *end = next;
    }
    if (is_styled)
        fputs("\033[m", terminal->out);
    free(text);
}

void terminal_tab(struct terminal *terminal, size_t column)
{
    terminal->indent = MAX(column, terminal->column + (terminal->column > 0));
    move_to(terminal, false, terminal->indent);
}

void terminal_label(struct terminal *terminal, const char *label)
{
    if (*label)
        terminal_print(terminal, STYLE_BOLD, "%s", label);
    terminal_tab(terminal, LABEL_WIDTH);
}

void terminal_end_line(struct terminal *terminal)
{
    terminal->indent = 0;
    move_to(terminal, true, 0);
}
