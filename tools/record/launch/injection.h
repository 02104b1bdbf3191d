/* Switches on the parts of qprof that run inside the program: the layer and the ITT collector. Both
 * are looked for around qprof's own file. These set variables in the environment, for the program
 * to inherit, so call them before making any thread. */
#pragma once

#include "common/gate.h"

#define INJECTION_ITT_LIBRARY "libqprof_itt.so"

#define INJECTION_NATIVE_BITS (8 * __SIZEOF_POINTER__)

/* qprof's `share`, and a file among its libraries of one word size. The caller frees the path,
 * which is NULL if there is nothing there. */
char *injection_data_folder(void);
char *injection_library(unsigned bits, const char *name);

/* `capture` is the folder's absolute path. */
void injection_enable_layer(const char *capture);
void injection_enable_render_passes(void);

/* Begins the capture's time, and returns the rules that the layer and the collector will read. */
struct gate_rules injection_share_rules(void);

/* Does nothing in a build that has no collector. */
void injection_enable_itt(void);
void injection_disable(void);

/* Where qprof_jit.py is, for the caller to free. NULL if it is missing. */
char *injection_python_folder(void);

/* Adds to the end of a variable that holds a list. */
void injection_add_to_list(const char *name, const char *separator, const char *value);
