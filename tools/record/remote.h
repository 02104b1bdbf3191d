/* Reaches captures that are running, from outside. */
#pragma once

#include "common/journal.h"

/* Appends to the journal of the capture in `folder`, or with NULL to those of all that the user has
 * running. Prints what it did, or why it failed. */
bool remote_tell(const char *folder, enum journal_kind kind);
