#include "privacy/timeline_mask.h"

#include <string.h>

#include "privacy/user_names.h"

/* A string that changes keeps its id. Nothing looks a path up by its text after reading. */
static void hide_in_strings(struct user_names *names, struct strtab *strings)
{
    vec_foreach (text, &strings->strings) {
        if (strpbrk(*text, "/\\"))
            user_names_hide(names, *text, strlen(*text));
    }
}

/* These describe the inputs themselves. */
static void hide_in_facts(struct user_names *names, struct timeline *timeline)
{
    vec_foreach (slice, &timeline->slices) {
        for (size_t i = 0; slice->category == CATEGORY_INFO && i < slice->arg_count; i++) {
            const struct arg *arg = &timeline->args.items[slice->first_arg + i];
            if (arg->type != ARG_STRING || !arg->value)
                continue;

            const char *key = strtab_get(&timeline->strings, arg->key);
            char *value = timeline->strings.strings.items[arg->value - 1];
            if (!strcmp(key, HOME_FACT))
                user_names_hide_home(names, value);
            else if (!strcmp(key, "file"))
                user_names_hide_file_name(names, value);
        }
    }
}

void timeline_mask_users(struct timeline *timeline, const struct import_options *inputs)
{
    struct user_names names = {0};

    user_names_add_accounts(&names, inputs->paths, inputs->path_count);
    for (int pass = 0; pass < 2; pass++) {
        hide_in_facts(&names, timeline);
        hide_in_strings(&names, &timeline->strings);
        hide_in_strings(&names, &timeline->jit.strings);
    }
    user_names_finish(&names);
}
