/* Says what a file is that qprof cannot read, for those that people give it by mistake. */
#pragma once

#include "util/file.h"

/* Such as "a program or a library", or "" if it is none of them. */
const char *file_kind(const struct input_file *file);
