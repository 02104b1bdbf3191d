/* Users' text in a command that qprof prints. */
#pragma once

/* A word, quoted if the shell needs that. Free the result. */
char *shell_quote(const char *word);
