/* Picks the name that a mistyped word most likely stands for. Start one as {.typed = word}, and
 * offer it each name. It borrows the strings. */
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while no name is close */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
