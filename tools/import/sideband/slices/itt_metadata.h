/* What a program says about its ITT tasks, as arguments of their slices. */
#pragma once

#include "import/sideband/recording.h"

typedef VEC(struct arg) arg_list;

/* Replaces an argument of the same key. */
void itt_metadata_add(arg_list *args, struct strtab *strings, string_id key, enum sb_itt_data kind,
                      struct cursor data);
