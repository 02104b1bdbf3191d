/* Names the inputs in a command that is to be sent, and still to work when pasted. */
#pragma once

#include <stddef.h>

/* The paths as a shell's words. The home folder becomes "~", and each other user's name a "*", as
 * do bytes that cannot be pasted. Free the result. */
char *shell_paths_without_users(const char *const *paths, size_t count);
