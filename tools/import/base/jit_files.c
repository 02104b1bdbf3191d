#include "import/base/jit_files.h"

#include <dirent.h>
#include <unistd.h>

#include "import/base/jit_frames.h"
#include "import/io/text_stream.h"
#include "jit/file_names.h"
#include "jit/jitdump.h"
#include "jit/perf_map.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

/* A map has no magic. Without its usual name, this many lines must fit. */
#define LINES_OF_EVIDENCE 4

static struct cursor contents(const struct input_file *file)
{
    return cursor_over(file->bytes, file->size);
}

bool jit_file_is_dump(const struct input_file *file)
{
    return jitdump_recognises(file->bytes, file->size);
}

typedef VEC(uint8_t) plain_text;

/* Adds up to `count` lines, however they were saved, each ended by a newline. */
static struct cursor take_lines(struct text_stream *stream, size_t count, plain_text *text)
{
    for (struct cursor line; count && text_stream_next(stream, &line); count--) {
        vec_append(text, line.at, line.left);
        vec_push(text, '\n');
    }
    return cursor_over(text->items, text->count);
}

bool jit_file_is_map(const struct input_file *file)
{
    size_t count = perf_map_name_pid(file->path) ? 1 : LINES_OF_EVIDENCE;
    struct text_stream *stream = text_stream_create(file);
    plain_text text = {0};
    bool fits = perf_map_recognises(take_lines(stream, count, &text), count);

    vec_finish(&text);
    text_stream_destroy(stream);
    return fits;
}

void jit_inputs_add(struct jit_inputs *inputs, struct input_file file, int32_t pid, bool as_map)
{
    struct jit_input input = {
        .path = xstrdup(file.path), .given = file, .pid = pid, .is_map = as_map};

    input.given.mapped = false;
    vec_push(&inputs->files, input);
}

/* A file may have come by way of a file system that ignores case. Free the result. */
static char *find_in_any_case(const char *path)
{
    int length = (int)(basename(path) - path);
    char *folder = xasprintf("%.*s.", length, path), *found = NULL;
    DIR *entries = access(path, F_OK) ? opendir(folder) : NULL;

    for (const struct dirent *entry; entries && !found && (entry = readdir(entries));) {
        if (!strcasecmp(entry->d_name, basename(path)))
            found = xasprintf("%.*s%s", length, path, entry->d_name);
    }
    if (entries)
        closedir(entries);
    free(folder);
    return found ? found : xstrdup(path);
}

static bool offer(struct jit_inputs *inputs, const char *wanted, int32_t pid, bool as_map)
{
    char *path = find_in_any_case(wanted);
    struct input_file file;
    bool fits = !input_file_init(&file, path) &&
                (as_map ? jit_file_is_map(&file) : jit_file_is_dump(&file));

    if (fits)
        jit_inputs_add(inputs, (struct input_file){.path = path}, pid, as_map);
    input_file_finish(&file);
    free(path);
    return fits;
}

bool jit_inputs_offer_dump(struct jit_inputs *inputs, const char *path, int32_t pid)
{
    return offer(inputs, path, pid, false);
}

bool jit_inputs_offer_map(struct jit_inputs *inputs, const char *path, int32_t pid)
{
    return offer(inputs, path, pid, true);
}

const struct jit_input *jit_inputs_find(const struct jit_inputs *inputs, int32_t pid, bool as_map)
{
    vec_foreach (input, &inputs->files) {
        if (input->pid == pid && input->is_map == as_map)
            return input;
    }
    return NULL;
}

/* The mapping that announces a dump comes microseconds from the time in its header. */
static struct tsc_clock choose_tsc_clock(const struct jitdump_clues *clues, uint64_t start_ticks,
                                         const char *path)
{
    struct tsc_clock clock = {.ns_per_tick = clues->tsc_tick_ns};
    bool has_start = clues->opened_ns && start_ticks;

    if (clock.ns_per_tick == 0 || !has_start) {
        clock = tsc_clock_since(tsc_clock_now());
        if (clock.ns_per_tick != 0)
            message("%s: its times are TSC ticks, which are taken to be this machine's", path);
    }
    if (has_start) {
        clock.ticks = start_ticks;
        clock.time_ns = clues->opened_ns;
    }
    return clock;
}

static void report_damage(const struct input_file *file, const struct jitdump *dump,
                          const struct jitdump_damage *damage)
{
    size_t offset = file->size - damage->left;

    if (dump->load_count > damage->load_count)
        message("%s: damaged at byte %zu; kept the %s loads before it, and %s found after it",
                file->path, offset, text_count(damage->load_count).text,
                text_count(dump->load_count - damage->load_count).text);
    else
        message("%s: %s at byte %zu; kept the %s loads before it", file->path,
                damage->is_cut ? "cut off" : "damaged", offset,
                text_count(damage->load_count).text);
}

/* Returns NULL, or why nothing could be read. */
static const char *read_dump(struct jit *jit, struct jit_input *input,
                             const struct input_file *file, const struct jitdump_clues *clues)
{
    struct jitdump dump = {.jit = jit, .pid = clues->pid};
    struct cursor records = contents(file);
    const char *problem = jitdump_read_header(&records, &dump.header);

    if (problem)
        return problem;

    uint64_t start = jitdump_start_time(&dump.header, records);
    if (dump.header.flags & JITDUMP_FLAG_TSC) {
        dump.tsc = choose_tsc_clock(clues, start, file->path);
        if (dump.tsc.ns_per_tick == 0)
            return "its times are TSC ticks, and nothing says how long one is";
    }
    struct jitdump_damage damage = jitdump_read_all(&dump, records);
    if (damage.left)
        report_damage(file, &dump, &damage);

    input->start_ns = MAX(jitdump_time_ns(&dump, start), 0);
    input->good_ns = damage.last_ns;
    input->is_intact = !damage.left;
    jitdump_finish(&dump);
    return NULL;
}

static void read_map(struct jit_inputs *inputs, const struct input_file *file, int32_t pid)
{
    const struct jit_input *dump = jit_inputs_find(inputs, pid, false);
    struct perf_map map = {.jit = &inputs->timeline->jit, .pid = pid};

    map.is_spare = dump && dump->is_intact;
    map.from_ns = dump && !dump->is_intact ? dump->good_ns : 0;

    struct text_stream *stream = text_stream_create(file);
    plain_text text = {0};
    struct perf_map_totals totals = perf_map_read(&map, take_lines(stream, SIZE_MAX, &text));

    text_stream_destroy(stream);
    vec_finish(&text);
    if (totals.bad_lines)
        message("%s: line %s is not START SIZE NAME; skipped %s of that kind, and kept the rest",
                file->path, text_count(totals.first_bad_line).text,
                text_count(totals.bad_lines).text);
}

static void read_input(struct jit_inputs *inputs, struct jit_input *input,
                       const struct jitdump_clues *clues)
{
    struct input_file file = input->given;
    const char *problem = file.size ? NULL : input_file_init(&file, input->path);

    input->is_read = true;
    input->pid = clues->pid;
    if (!problem) {
        if (input->is_map)
            read_map(inputs, &file, input->pid);
        else
            problem = read_dump(&inputs->timeline->jit, input, &file, clues);
        input_file_finish(&file);
    }
    if (problem)
        message("%s: %s", input->path, problem);
}

static void read_kind(struct jit_inputs *inputs, int32_t pid, bool as_map,
                      const struct jitdump_clues *clues)
{
    vec_foreach (input, &inputs->files) {
        if (input->pid == pid && input->is_map == as_map && !input->is_read)
            read_input(inputs, input, clues);
    }
}

void jit_inputs_read_dumps(struct jit_inputs *inputs, int32_t pid,
                           const struct jitdump_clues *clues)
{
    read_kind(inputs, pid, false, clues);
}

void jit_inputs_read_process(struct jit_inputs *inputs, int32_t pid)
{
    struct jitdump_clues clues = {.pid = pid};

    read_kind(inputs, pid, false, &clues);
    read_kind(inputs, pid, true, &clues);
}

static void report_uncertain(const struct jit *jit, const struct jit_input *map)
{
    uint64_t count = 0;

    vec_foreach (code, &jit->codes)
        count += code->pid == map->pid && code->is_uncertain;
    if (count)
        message("%s: entries overlap and a map has no times, so %s of the names in stacks are "
                "marked uncertain; a jitdump would settle them",
                map->path, text_count(count).text);
}

void jit_inputs_finish(struct jit_inputs *inputs)
{
    vec_foreach (input, &inputs->files) {
        if (!input->is_read)
            jit_inputs_read_process(inputs, input->pid);
    }
    jit_frames_name_sleeps(inputs->timeline);
    vec_foreach (input, &inputs->files) {
        if (input->is_map)
            report_uncertain(&inputs->timeline->jit, input);
        free(input->path);
    }
    jit_doubt_hidden(&inputs->timeline->jit);
    vec_finish(&inputs->files);
}
