/* The one rule for hiding a user's name in what qprof writes to be sent.
 *
 * A name is hidden in paths only, so that a function or a label that happens to hold the same word
 * stays as it is. Each of its bytes becomes an 'x', so a file's layout does not change.
 *
 *  - The folder after /home, /media, /run/media or a drive's \users is a user's name, whoever that
 *    is. It is hidden there, and learnt.
 *  - A known name is also hidden where it is the whole name of another folder or file.
 *  - A known name of five letters or more is hidden as a word in one, too.
 *
 * The last two spare the system's folders and the names of code files. They are not applied to a
 * name such as "deck" or "user", which is nobody's own. */
#pragma once

#include "util/strtab.h"

/* The fact of a capture that holds the home folder of the user who recorded it. */
#define HOME_FACT "home"

/* A zeroed set is empty. */
struct user_names {
    struct strtab known;
};

void user_names_finish(struct user_names *names);

/* Learns the names of the user who runs qprof, and of those who own these files. */
void user_names_add_accounts(struct user_names *names, const char *const *paths, size_t count);

/* Hides names in any bytes. Since it also learns them, go over everything twice. */
void user_names_hide(struct user_names *names, char *text, size_t size);
/* The same for a string that is known to be a home folder, or a file's name with no folder. */
void user_names_hide_home(struct user_names *names, char *home);
void user_names_hide_file_name(const struct user_names *names, char *name);
