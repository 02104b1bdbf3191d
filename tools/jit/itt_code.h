/* The code that runtimes told the ITT collector of, from the records of a sideband file. */
#pragma once

#include "timeline/jit.h"
#include "util/cursor.h"

struct sb_jit_code;
struct sb_jit_object;

/* It points into the file. Free it with vec_finish(). */
typedef VEC(struct jit_record) itt_code_list;

/* Call in the order of the file. Both return false if the record makes no sense. */
bool itt_code_add(itt_code_list *list, const struct sb_jit_code *record, struct cursor tail);
bool itt_code_add_object(itt_code_list *list, const struct sb_jit_object *record,
                         struct cursor tail);

/* Returns the number of modules that could not be read. */
size_t itt_code_load(const itt_code_list *list, struct jit *jit, int32_t pid);

/* Loads only the modules of a file, which alone have unwind tables. Says nothing of faults. */
void itt_code_load_modules(struct cursor file, struct jit *jit);
