/* Finds the sources that only repeat another, whose events would otherwise count twice. A copy may
 * have any name, may end early, and if it is text may have been saved in another form. */
#pragma once

#include "import/source.h"

/* Sets `is_repeat` in each, and prints a line that names it. */
void copies_mark(source_list *sources);

/* `qprof pack` rewrites what it packs. If the sources from `first_member` on, which are those of
 * one archive, were made from the first `plain_count`, this marks each that has a namesake there.
 */
void copies_mark_repacked(source_list *sources, size_t plain_count, size_t first_member);
