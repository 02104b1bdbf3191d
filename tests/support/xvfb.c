#include "environment.h"
#include "test.h"

#include <stdlib.h>

static const char *display;

static void forget_display(void *unused)
{
    display = NULL;
}

const char *xvfb_display(void)
{
    if (!display) {
        /* Without -noreset, a client that connects just after the last one left is turned away. */
        struct process *server = process_start(&(struct command){
            .argv = LIST("Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten",
                         "tcp", "-noreset"),
        });
        display = scratch_printf(":%ld", strtol(process_await_output(server, "\n"), NULL, 10));
        scratch_defer(forget_display, NULL);
    }
    return display;
}
