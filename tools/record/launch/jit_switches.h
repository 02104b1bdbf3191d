/* The environment variables that make runtimes describe their JIT code. */
#pragma once

/* Sets them in this process, for `command` to inherit. What the user has set stays. */
void jit_switches_set(char *const *command);
