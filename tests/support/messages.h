/* What the code under test prints on standard error, where it runs in the test's own process. */
#pragma once

void messages_begin(void);
/* Gives what was printed since, in scratch memory. */
const char *messages_end(void);
