/* An input file that is open and unpacked, and the reader that knows it. */
#pragma once

#include "import/base/reader.h"

struct source {
    char *path;
    struct input_file file;
    const struct reader *reader;
    bool is_repeat; /* another has all that this one holds */
};

typedef VEC(struct source) source_list;
