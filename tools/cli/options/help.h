/* The commands' tables, as text for the terminal. */
#pragma once

#include "cli/options/table.h"

void help_write_overview(FILE *out);
void help_write_command(FILE *out, const struct command *command);
