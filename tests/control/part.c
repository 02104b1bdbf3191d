#include "part.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "import/import.h"
#include "util/alloc.h"
#include "util/message.h"

struct timeline *part_create(const char *capture, const struct span *spans, size_t count)
{
    struct timeline *part = xcalloc(1, sizeof(*part));

    message_mute(true);
    timeline_init(part);
    part->is_excerpt = count;
    for (size_t i = 0; i < count; i++)
        vec_push(&part->excerpt, spans[i]);
    if (!import_inputs(part, &(struct import_options){&capture, 1}))
        abort();
    return part;
}

void part_destroy(struct timeline *part)
{
    timeline_finish(part);
    free(part);
}

int64_t part_first_frame_ns(const struct timeline *part)
{
    return part->slices.items[part->graphics.frames.items->slice].end_ns;
}

size_t part_slice_count(const struct timeline *part)
{
    return part->slices.count;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *part_describe(const struct timeline *part, struct span span)
{
    VEC(char *) lines = {0};
    char *text;
    size_t size;

    vec_foreach (slice, &part->slices) {
        bool is_threads = slice->category == CATEGORY_VULKAN || slice->category == CATEGORY_ITT ||
                          slice->category == CATEGORY_SLEEP;
        if (is_threads && slice->begin_ns < span.end_ns && slice->end_ns > span.begin_ns)
            vec_push(&lines, xasprintf("%" PRId64 " %" PRId64 " %s %s %d %d\n", slice->begin_ns,
                                       slice->end_ns, category_name(slice->category),
                                       strtab_get(&part->strings, slice->name), slice->flags,
                                       slice->category == CATEGORY_ITT ? slice->arg_count : 0));
    }
    vec_sort(&lines, compare_lines);

    FILE *out = open_memstream(&text, &size);
    vec_foreach (line, &lines) {
        fputs(*line, out);
        free(*line);
    }
    fclose(out);
    vec_finish(&lines);
    return text;
}
