/* What a capture says about the machine and the program. docs/reference/privacy.md promises users
 * that this is all, so change the two together. */
#pragma once

#include "record/notes/notes_writer.h"

/* For the readers that call back with each fact. `notes` is a notes_writer. */
void facts_add(void *notes, const char *key, const char *value);
void facts_add_machine(struct notes_writer *notes);
/* Launchers pass passwords and tokens as arguments, and nothing tells those from the rest. */
void facts_add_command(struct notes_writer *notes, char *const *argv, bool with_arguments);
void facts_add_running_command(struct notes_writer *notes, pid_t pid, bool with_arguments);
