/* Says what a file is that qprof cannot read, for those that people give it by mistake. */
#pragma once

#include "util/file.h"

/* Why a file that may well be meant for qprof cannot be read, or NULL if it is no such file. */
const char *file_flaw(const struct input_file *file);
/* Such as "a program or a library", or "" if it is none of them. */
const char *file_kind(const struct input_file *file);

/* Whether it begins as the traces and pages that qprof writes do. */
bool file_is_own_output(const struct input_file *file);
/* Whether it begins with a compressed packet, as no log does. */
bool file_is_own_trace(const struct input_file *file);
