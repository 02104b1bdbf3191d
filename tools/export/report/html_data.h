/* Writes the JSON inside the page, which page/data.js alone reads. It is no stable format.
 *
 * To keep it small, a text is a number in `names`, a stack one in `stacks`, and a list of records
 * is one flat array. Times are whole microseconds. */
#pragma once

#include <stdio.h>

#include "report/overview.h"

/* For the commands that the page offers. */
struct page_inputs {
    const char *words; /* their names, quoted for a shell */
    size_t count;
};

void html_data_write(FILE *out, const struct overview *overview, struct page_inputs inputs);
