/* The short verdict with which `qprof record` ends. */
#pragma once

/* For a child process that ends after it, since it frees nothing. */
void summary_print(const char *folder);
