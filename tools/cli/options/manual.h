/* The commands' tables, as the manual page qprof(1). */
#pragma once

#include <stdio.h>

void manual_write(FILE *out);
