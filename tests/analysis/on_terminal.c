#include "on_terminal.h"

#include <pty.h>
#include <unistd.h>

#include "export/report/text.h"
#include "support/unit.h"

#define MOST_BYTES 16384

const char *text_on_terminal(const struct report *report, unsigned short columns)
{
    char *text = scratch_alloc(MOST_BYTES + 1);
    int outer, inner;

    assert_int_equal(openpty(&outer, &inner, NULL, NULL, &(struct winsize){.ws_col = columns}), 0);
    FILE *out = fdopen(inner, "w");
    report_text_write(out, report, false);
    fclose(out);
    for (ssize_t size = 0, more; (more = read(outer, text + size, MOST_BYTES - size)) > 0;)
        size += more;
    close(outer);
    return text;
}
