#include "messages.h"

#include <stdio.h>
#include <stdlib.h>

#include "scratch.h"

static FILE *real_stderr;
static char *text;
static size_t length;

void messages_begin(void)
{
    real_stderr = stderr;
    stderr = open_memstream(&text, &length);
}

const char *messages_end(void)
{
    fclose(stderr);
    stderr = real_stderr;

    const char *copy = scratch_printf("%s", text);
    free(text);
    return copy;
}
