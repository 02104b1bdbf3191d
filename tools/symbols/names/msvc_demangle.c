#include "symbols/names/msvc_demangle.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

/* MSVC replaces a longer one with its hash. */
#define LONGEST_SYMBOL 4096
#define HASHED_PREFIX "??@"
#define ERROR_PREFIX "error: "

void msvc_demangler_finish(struct msvc_demangler *demangler)
{
    coprocess_finish(&demangler->undname);
}

static void start(struct msvc_demangler *demangler)
{
    static const char *const argv[] = {
        "llvm-undname",     "--no-access-specifier", "--no-calling-convention",
        "--no-member-type", "--no-return-type",      NULL};
    int error = coprocess_init(&demangler->undname, argv, -1);

    demangler->tried = true;
    if (error)
        message("MSVC's names stay mangled until a qprof has llvm-undname, of the package llvm: %s",
                strerror(error));
}

static void remove_parameters(char *name)
{
    int depth = 0;

    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

/* It repeats the question, and puts an empty line between answers. */
const char *msvc_demangle(struct msvc_demangler *demangler, const char *symbol)
{
    char *line;

    if (!demangler->tried)
        start(demangler);
    if (strlen(symbol) > LONGEST_SYMBOL || !strncmp(symbol, HASHED_PREFIX, strlen(HASHED_PREFIX)) ||
        strpbrk(symbol, " \t\n\v\f\r"))
        return symbol;

    char *question = xasprintf("%s\n", symbol);
    coprocess_ask(&demangler->undname, question);
    free(question);
    do
        line = coprocess_read(&demangler->undname);
    while (line && (!*line || !strcmp(line, symbol)));

    if (!line || !strncmp(line, ERROR_PREFIX, strlen(ERROR_PREFIX)))
        return symbol;
    remove_parameters(line);
    return line;
}
