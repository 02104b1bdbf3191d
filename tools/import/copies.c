#include "import/copies.h"

#include "import/io/text_stream.h"
#include "util/alloc.h"
#include "util/message.h"

/* Of one file to another. The sign is their order in a dictionary. */
enum relation {
    SORTS_BEFORE = -2,
    IS_START = -1,
    IS_SAME = 0,
    GOES_ON = 1,
    SORTS_AFTER = 2,
};

static enum relation relate_bytes(struct cursor a, struct cursor b)
{
    int order = memcmp(a.at, b.at, MIN(a.left, b.left));

    return order ? 2 * COMPARE(order, 0) : COMPARE(a.left, b.left);
}

static enum relation relate_texts(const struct input_file *a, const struct input_file *b)
{
    struct text_stream *a_text = text_stream_create(a), *b_text = text_stream_create(b);
    struct cursor a_line, b_line;
    enum relation relation = IS_SAME;

    for (bool has_lines = true; has_lines && relation == IS_SAME;) {
        bool in_a = text_stream_next(a_text, &a_line), in_b = text_stream_next(b_text, &b_line);
        has_lines = in_a && in_b;
        relation = has_lines ? relate_bytes(a_line, b_line) : COMPARE(in_a, in_b);
    }
    /* Only its last line can be cut short. */
    if (relation == IS_START && text_stream_next(a_text, &a_line))
        relation = SORTS_BEFORE;
    if (relation == GOES_ON && text_stream_next(b_text, &b_line))
        relation = SORTS_AFTER;
    text_stream_destroy(a_text);
    text_stream_destroy(b_text);
    return relation;
}

static struct cursor lasting_bytes(const struct source *source)
{
    struct cursor bytes = cursor_over(source->file.bytes, source->file.size);

    if (bytes.left > source->reader->header_size)
        cursor_take(&bytes, source->reader->header_size);
    return bytes;
}

static enum relation relate(const struct source *a, const struct source *b)
{
    int order = COMPARE((uintptr_t)a->reader, (uintptr_t)b->reader);

    if (!order && a->reader->pid_in_name)
        order = COMPARE(a->reader->pid_in_name(a->path), a->reader->pid_in_name(b->path));
    if (order)
        return 2 * order;
    return a->reader->is_text ? relate_texts(&a->file, &b->file)
                              : relate_bytes(lasting_bytes(a), lasting_bytes(b));
}

/* Puts each copy just before the file to keep. Copying mostly makes a name longer. */
static int compare_sources(const void *a_item, const void *b_item)
{
    const struct source *a = *(struct source *const *)a_item, *b = *(struct source *const *)b_item;
    int order = relate(a, b);

    if (!order)
        order = COMPARE(strlen(basename(b->path)), strlen(basename(a->path)));
    return order ? order : COMPARE(b, a);
}

static void mark_if_derived(const source_list *sources, struct source *source)
{
    vec_foreach (other, sources) {
        if (source->is_repeat || other->is_repeat ||
            !source->reader->is_made_from(&source->file, &other->file))
            continue;
        source->is_repeat = true;
        message("%s: passed over, since it was made from %s", source->path, other->path);
    }
}

void copies_mark(source_list *sources)
{
    VEC(struct source *) sorted = {0};
    const struct source *kept = NULL;

    vec_foreach (source, sources) {
        if (!source->is_repeat)
            vec_push(&sorted, source);
    }
    vec_sort(&sorted, compare_sources);
    for (size_t i = sorted.count; i-- > 0;) {
        struct source *source = sorted.items[i];
        enum relation relation = kept ? relate(source, kept) : SORTS_BEFORE;

        source->is_repeat = relation == IS_SAME || relation == IS_START;
        if (!source->is_repeat)
            kept = source;
        else if (strcmp(source->path, kept->path) != 0)
            message("%s: passed over, since it is a copy of %s%s", source->path,
                    relation == IS_START ? "the start of " : "", kept->path);
    }
    vec_finish(&sorted);
    vec_foreach (source, sources) {
        if (source->reader->is_made_from)
            mark_if_derived(sources, source);
    }
}

static const struct source *find_original(const source_list *sources, size_t plain_count,
                                          const struct source *member)
{
    for (size_t i = 0; i < plain_count; i++) {
        const struct source *plain = &sources->items[i];
        if (plain->reader == member->reader &&
            !strcmp(basename(plain->path), basename(member->path)))
            return plain;
    }
    return NULL;
}

void copies_mark_repacked(source_list *sources, size_t plain_count, size_t first_member)
{
    bool is_same_run = false;

    for (size_t i = first_member; !is_same_run && i < sources->count; i++) {
        const struct source *member = &sources->items[i];
        const struct source *original = find_original(sources, plain_count, member);
        int64_t time_ns =
            original && member->reader->start_ns ? member->reader->start_ns(&original->file) : 0;
        is_same_run = time_ns && time_ns == member->reader->start_ns(&member->file);
    }
    for (size_t i = first_member; is_same_run && i < sources->count; i++) {
        struct source *member = &sources->items[i];
        const struct source *original = find_original(sources, plain_count, member);
        member->is_repeat = original;
        if (original)
            message("%s: passed over, since it is a copy of %s", member->path, original->path);
    }
}
