#include "util/message.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/progress.h"
#include "util/text.h"

static _Thread_local bool muted;

bool message_is_muted(void)
{
    return muted;
}

void message_mute(bool is_muted)
{
    muted = is_muted;
}

void message(const char *format, ...)
{
    va_list args;

    if (muted)
        return;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);

    flockfile(stderr);
    progress_erase();
    fputs("qprof: ", stderr);
    text_print_terminal(stderr, text);
    putc('\n', stderr);
    funlockfile(stderr);
    free(text);
}
