/* The environment that a command asks for. For process.c only. */
#pragma once

#include "process.h"

/* Ends with NULL, and belongs to the scratch scope. */
const char **environment_for(const struct command *command);

/* Starts an X server that lasts as long as the scratch scope, and gives its DISPLAY. */
const char *xvfb_display(void);
