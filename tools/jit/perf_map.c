#include "jit/perf_map.h"

#include <ctype.h>
#include <fnmatch.h>

#include "jit/mangled.h"

#define MAX_DIGITS 16

struct entry {
    uint64_t address, size;
    struct cursor name;
};

static struct cursor next_line(struct cursor *text)
{
    const uint8_t *end = memchr(text->at, '\n', text->left);
    struct cursor line = cursor_split(text, end ? (size_t)(end - text->at) : text->left);

    cursor_take(text, end != NULL);
    if (line.left && line.at[line.left - 1] == '\r')
        line.left--;
    return line;
}

/* Takes the blanks after it too, of which there must be one. */
static uint64_t read_number(struct cursor *line)
{
    uint64_t number = 0;
    size_t digits = 0, blanks = 0;

    if (line->left > 2 && line->at[0] == '0' && tolower(line->at[1]) == 'x')
        cursor_take(line, 2);
    for (; line->left && isxdigit(*line->at); digits++) {
        int digit = tolower(cursor_u8(line));
        number = number << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    for (; line->left && isblank(*line->at); blanks++)
        cursor_take(line, 1);
    line->failed |= !digits || digits > MAX_DIGITS || !blanks;
    return number;
}

static bool read_entry(struct cursor line, struct entry *entry)
{
    entry->address = read_number(&line);
    entry->size = read_number(&line);
    entry->name = line;
    return !line.failed;
}

bool perf_map_recognises(struct cursor text, size_t line_count)
{
    struct entry entry;
    bool is_map = text.left;

    for (size_t i = 0; is_map && text.left && i < line_count; i++)
        is_map = read_entry(next_line(&text), &entry);
    return is_map;
}

/* How many times other inputs loaded code of each address and size. Names are not compared: they
 * differ between one runtime's two files, and a map repeats the loads in the same order. */
static struct map count_known(const struct perf_map *map)
{
    struct map counts = {0};

    vec_foreach (code, &map->jit->codes) {
        if (code->pid == map->pid && code->origin != JIT_FROM_MAP)
            map_put(&counts, code->address, code->size,
                    map_get(&counts, code->address, code->size) + 1);
    }
    return counts;
}

static bool take_known(struct map *counts, const struct entry *entry)
{
    uint32_t count = map_get(counts, entry->address, (uint32_t)entry->size);

    if (count)
        map_put(counts, entry->address, (uint32_t)entry->size, count - 1);
    return count;
}

static bool add_entry(const struct perf_map *map, const struct entry *entry)
{
    char *name = strndup((const char *)entry->name.at, entry->name.left);
    struct jit_load load = {
        .origin = JIT_FROM_MAP,
        .pid = map->pid,
        .time_ns = map->from_ns,
        .address = entry->address,
        .size = entry->size,
        .name = name ? name : "",
    };
    jit_code_id id = jit_add_mangled_code(map->jit, load);

    if (id)
        jit_code(map->jit, id)->is_spare = map->is_spare;
    free(name);
    return id;
}

static void mark_stubs(struct jit *jit, size_t first)
{
    const char *pattern = NULL;

    for (size_t i = first; !pattern && i < jit->codes.count; i++)
        pattern = jit_name_method_pattern(strtab_get(&jit->strings, jit->codes.items[i].name));
    for (size_t i = first; pattern && i < jit->codes.count; i++) {
        struct jit_code *code = &jit->codes.items[i];
        if (!code->facts.is_support && fnmatch(pattern, strtab_get(&jit->strings, code->name), 0)) {
            code->facts.is_support = true;
            code->facts.tier = strtab_add(&jit->strings, "stub");
        }
    }
}

struct perf_map_totals perf_map_read(const struct perf_map *map, struct cursor text)
{
    struct map known = count_known(map);
    struct perf_map_totals totals = {0};
    struct entry entry;

    for (uint64_t number = 1; text.left; number++) {
        struct cursor line = next_line(&text);
        bool is_entry = read_entry(line, &entry);
        if (!line.left || (is_entry && take_known(&known, &entry)))
            continue;
        if (is_entry && add_entry(map, &entry))
            totals.added++;
        else if (!totals.bad_lines++)
            totals.first_bad_line = number;
    }
    mark_stubs(map->jit, map->jit->codes.count - (size_t)totals.added);
    map_finish(&known);
    return totals;
}
