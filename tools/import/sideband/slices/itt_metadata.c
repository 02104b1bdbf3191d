#include "import/sideband/slices/itt_metadata.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_ARGS 64

static string_id print_numbers(struct strtab *strings, enum sb_itt_data kind, struct cursor data)
{
    char text[1024] = "";

    for (size_t used = 0; data.left >= sizeof(uint64_t) && used < sizeof(text) - 32;) {
        const char *separator = used ? ", " : "";
        uint64_t bits = cursor_u64(&data);
        double real;

        memcpy(&real, &bits, sizeof(real));
        if (kind == SB_DATA_DOUBLE)
            used += (size_t)sprintf(text + used, "%s%.9g", separator, real);
        else if (kind == SB_DATA_SIGNED)
            used += (size_t)sprintf(text + used, "%s%" PRId64, separator, (int64_t)bits);
        else
            used += (size_t)sprintf(text + used, "%s%" PRIu64, separator, bits);
    }
    return strtab_add(strings, text);
}

void itt_metadata_add(arg_list *args, struct strtab *strings, string_id key, enum sb_itt_data kind,
                      struct cursor data)
{
    struct arg added = {key ? key : strtab_add(strings, "metadata"), ARG_STRING, 0};

    if (!data.left)
        return;
    if (kind == SB_DATA_TEXT) {
        added.value = strtab_add_sized(strings, (const char *)data.at, data.left);
    } else if (kind == SB_DATA_DOUBLE || data.left != sizeof(uint64_t)) {
        added.value = print_numbers(strings, kind, data);
    } else {
        added.type = kind == SB_DATA_SIGNED ? ARG_INT : ARG_UINT;
        added.value = cursor_u64(&data);
    }

    vec_foreach (arg, args) {
        if (arg->key == added.key) {
            *arg = added;
            return;
        }
    }
    if (args->count < MAX_ARGS)
        vec_push(args, added);
}
