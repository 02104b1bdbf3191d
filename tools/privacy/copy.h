/* Copies an input for sending. The copy reads as the original does, but has no command line, no
 * host name and no user's name. The original is only read. */
#pragma once

#include "import/sources.h"
#include "privacy/user_names.h"
#include "util/cursor.h"

struct copy {
    struct user_names *names;
    /* With none, the copy is only measured, and names are learnt. */
    void (*write)(void *user, const void *bytes, size_t size);
    void *user;
    uint64_t size; /* so far */
    VEC(char) draft;
};

/* Returns false, and writes nothing, for a kind of input that it cannot make safe. */
bool copy_source(struct copy *copy, const struct source *source);
void copy_finish(struct copy *copy);

/* The rest is for the files that copy one format each. */

static inline struct cursor bytes_between(const uint8_t *begin, const uint8_t *end)
{
    return cursor_over(begin, (size_t)(end - begin));
}

void copy_plain(struct copy *copy, struct cursor bytes);
void copy_masked(struct copy *copy, struct cursor bytes);
/* The same for all but the first `head_size` bytes, which hold no text. */
void copy_masked_after(struct copy *copy, struct cursor bytes, size_t head_size);
/* The bytes, to be changed and then written, and a NUL. They last until the next call. */
char *copy_draft(struct copy *copy, struct cursor bytes);

void copy_jitdump(struct copy *copy, const struct input_file *file);
void copy_notes(struct copy *copy, const struct input_file *file);
void copy_perf_data(struct copy *copy, const struct input_file *file);
/* These write plain text, however the original was packed or encoded. */
void copy_lines(struct copy *copy, const struct input_file *file);
void copy_perf_script(struct copy *copy, const struct input_file *file);
void copy_wine_log(struct copy *copy, const struct input_file *file);
