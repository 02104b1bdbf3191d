#include "export/jit/exits_text.h"

#include <string.h>

#include "util/text.h"

void jit_exits_text_write(FILE *out, const struct jit *jit, const struct jit_code *code)
{
    vec_foreach (exit, &code->exits) {
        struct jit_line line = jit_exit_line(code, exit);

        fprintf(out, "    exit %u", exit->number);
        if (exit->guard) {
            fputs(", from ", out);
            text_print_terminal(out, strtab_get(&jit->strings, exit->guard));
        }
        if (line.line) {
            fputs(" at ", out);
            text_print_terminal(out, basename(strtab_get(&jit->strings, line.file)));
            fprintf(out, ":%u", line.line);
        }
        fputs(" -> ", out);
        text_print_terminal(out, strtab_get(&jit->strings, jit_code(jit, exit->target)->name));
        putc('\n', out);
    }
}
