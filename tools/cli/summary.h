/* The short verdict with which `qprof record` ends. */
#pragma once

/* Whatever becomes of it, the caller goes on, with its own exit status. */
void summary_print(const char *folder);
