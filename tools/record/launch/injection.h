/* Switches on the parts of qprof that run inside the program: the layer and the ITT collector. Both
 * are looked for around qprof's own file. These set variables in the environment, for the program
 * to inherit, so call them before making any thread. */
#pragma once

#include "common/gate.h"

#define GUESTS_ITT_LIBRARY "libqprof_itt.so"

#define GUESTS_NATIVE_BITS (8 * __SIZEOF_POINTER__)

/* qprof's `share`, and a file among its libraries of one word size. The caller frees the path,
 * which is NULL if there is nothing there. */
char *guests_data_folder(void);
char *guests_library(unsigned bits, const char *name);

/* `capture` is the folder's absolute path. */
void guests_enable_layer(const char *capture);
void guests_enable_render_passes(void);

/* Begins the capture's time, and returns the rules that the guests will read. */
struct gate_rules guests_share_rules(void);

/* Does nothing in a build that has no collector. */
void guests_enable_itt(void);
void guests_disable(void);

/* Where qprof_jit.py is, for the caller to free. NULL if it is missing. */
char *guests_python_folder(void);

/* Adds to the end of a variable that holds a list. */
void guests_add_to_list(const char *name, const char *separator, const char *value);
