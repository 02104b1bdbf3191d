#include "export/perfetto/samples.h"

#include "util/alloc.h"

enum {
    PACKET_MODULE_SYMBOLS = 61,
    PACKET_PERF_SAMPLE = 66,

    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_CALLSTACK = 4,
    SAMPLE_CPU_MODE = 5,
    MODE_KERNEL = 1,
    MODE_USER = 2,

    INTERNED_FUNCTION_NAMES = 5,
    INTERNED_FRAMES = 6,
    INTERNED_CALLSTACKS = 7,
    INTERNED_BUILD_IDS = 16,
    INTERNED_MAPPING_PATHS = 17,
    INTERNED_SOURCE_PATHS = 18,
    INTERNED_MAPPINGS = 19,

    ENTRY_IID = 1,
    MAPPING_BUILD_ID = 2,
    MAPPING_PATH = 7,
    FRAME_NAME = 2,
    FRAME_MAPPING = 3,
    FRAME_ADDRESS = 4,
    FRAME_SOURCE_PATH = 5,
    FRAME_LINE = 6,
    CALLSTACK_FRAME = 2,

    SYMBOLS_PATH = 1,
    SYMBOLS_BUILD_ID = 2,
    SYMBOLS_ADDRESSES = 3,
    ADDRESS_VALUE = 1,
    ADDRESS_LINES = 2,
    LINE_FUNCTION = 1,
    LINE_FILE = 2,
    LINE_NUMBER = 3,
};

static const char *text(const struct perfetto_writer *writer, string_id id)
{
    return strtab_get(&writer->timeline->strings, id);
}

static uint64_t intern(struct perfetto_writer *writer, uint32_t table, string_id id)
{
    return perfetto_writer_intern(writer, table, id, text(writer, id));
}

/* Perfetto puts a slash before it. Every frame needs a mapping, made-up ones too. */
static const char *mapping_path(const struct perfetto_writer *writer, binary_id id)
{
    const char *path = text(writer, writer->timeline->profile.binaries.items[id].path);

    return id ? path + (*path == '/') : "[qprof]";
}

/* Perfetto matches source lines to a mapping only by a build id that is not empty. */
static const char *mapping_build_id(const struct perfetto_writer *writer, binary_id id)
{
    string_id build_id = writer->timeline->profile.binaries.items[id].build_id;

    return build_id ? text(writer, build_id) : "none";
}

/* Perfetto gives source lines to every frame at an address, so inlined ones need their own. */
static uint64_t frame_address(const struct stack_frame *frame)
{
    return frame->address + ((uint64_t)frame->inline_depth << 48);
}

static void write_mapping(struct perfetto_writer *writer, binary_id id)
{
    byte_buffer *interned = &writer->interned;
    uint64_t path =
        perfetto_writer_intern(writer, INTERNED_MAPPING_PATHS, id, mapping_path(writer, id));
    uint64_t build_id =
        perfetto_writer_intern(writer, INTERNED_BUILD_IDS, id, mapping_build_id(writer, id));
    size_t entry = pb_begin(interned, INTERNED_MAPPINGS);

    pb_uint(interned, ENTRY_IID, id + 1);
    pb_uint(interned, MAPPING_BUILD_ID, build_id);
    pb_uint(interned, MAPPING_PATH, path);
    pb_end(interned, entry);
    perfetto_writer_emit(writer);
}

static void write_frame(struct perfetto_writer *writer, stack_frame_id id)
{
    const struct stack_frame *frame = &writer->timeline->profile.frames.items[id];
    byte_buffer *interned = &writer->interned;
    uint64_t name = intern(writer, INTERNED_FUNCTION_NAMES, frame->name);
    uint64_t file = frame->file ? intern(writer, INTERNED_SOURCE_PATHS, frame->file) : 0;
    size_t entry = pb_begin(interned, INTERNED_FRAMES);

    pb_uint(interned, ENTRY_IID, id);
    pb_uint(interned, FRAME_NAME, name);
    pb_uint(interned, FRAME_MAPPING, frame->binary + 1);
    pb_uint(interned, FRAME_ADDRESS, frame_address(frame));
    if (file) {
        pb_uint(interned, FRAME_SOURCE_PATH, file);
        pb_uint(interned, FRAME_LINE, frame->line);
    }
    pb_end(interned, entry);
    perfetto_writer_emit(writer);
}

static void intern_stack(struct perfetto_writer *writer, stack_id stack, stack_path *path)
{
    const struct profile *profile = &writer->timeline->profile;
    size_t entry = pb_begin(&writer->interned, INTERNED_CALLSTACKS);

    pb_uint(&writer->interned, ENTRY_IID, stack);
    profile_path(profile, stack, path);
    vec_foreach (at, path)
        pb_uint(&writer->interned, CALLSTACK_FRAME, profile->stacks.items[*at].frame);
    pb_end(&writer->interned, entry);
}

static void write_sample(struct perfetto_writer *writer, const struct sample *sample)
{
    const struct timeline *timeline = writer->timeline;
    const struct thread *thread = &timeline->threads.items[sample->thread];
    bool in_kernel = profile_frame(&timeline->profile, sample->stack)->in_kernel;
    byte_buffer *packet = &writer->packet;

    size_t fields = pb_begin(packet, PACKET_PERF_SAMPLE);
    if (sample->cpu != CPU_UNKNOWN)
        pb_uint(packet, SAMPLE_CPU, sample->cpu);
    pb_uint(packet, SAMPLE_PID, (uint32_t)timeline->processes.items[thread->process].pid);
    pb_uint(packet, SAMPLE_TID, (uint32_t)thread->tid);
    pb_uint(packet, SAMPLE_CPU_MODE, in_kernel ? MODE_KERNEL : MODE_USER);
    pb_uint(packet, SAMPLE_CALLSTACK, sample->stack);
    pb_end(packet, fields);
    pb_uint(packet, PACKET_TIMESTAMP, (uint64_t)sample->time_ns);
    perfetto_writer_emit(writer);
}

static void write_list(struct perfetto_writer *writer, const sample_list *samples, bool *written)
{
    stack_path path = {0};

    vec_foreach (sample, samples) {
        if (!written[sample->stack])
            intern_stack(writer, sample->stack, &path);
        written[sample->stack] = true;
        write_sample(writer, sample);
    }
    vec_finish(&path);
}

/* Before v53, file and line reach Perfetto only this way, and only for a frame that it has met in
 * an earlier sample. */
static void write_source_line(struct perfetto_writer *writer, const struct stack_frame *frame,
                              int64_t time_ns)
{
    byte_buffer *packet = &writer->packet;
    char *path = xasprintf("/%s", mapping_path(writer, frame->binary));

    pb_uint(packet, PACKET_TIMESTAMP, (uint64_t)time_ns);
    size_t symbols = pb_begin(packet, PACKET_MODULE_SYMBOLS);
    pb_string(packet, SYMBOLS_PATH, path);
    pb_string(packet, SYMBOLS_BUILD_ID, mapping_build_id(writer, frame->binary));
    size_t address = pb_begin(packet, SYMBOLS_ADDRESSES);
    pb_uint(packet, ADDRESS_VALUE, frame_address(frame));
    size_t line = pb_begin(packet, ADDRESS_LINES);
    pb_string(packet, LINE_FUNCTION, text(writer, frame->name));
    pb_string(packet, LINE_FILE, text(writer, frame->file));
    pb_uint(packet, LINE_NUMBER, frame->line);
    pb_end(packet, line);
    pb_end(packet, address);
    pb_end(packet, symbols);
    perfetto_writer_emit(writer);
    free(path);
}

/* Notes which frames the samples use, and returns the time of the last sample. */
static int64_t mark_frames(const struct profile *profile, const sample_list *samples, bool *used)
{
    bool *walked = xcalloc(profile->stacks.count, sizeof(*walked));
    int64_t last_ns = 0;

    vec_foreach (sample, samples) {
        walked[sample->stack] = true;
        last_ns = MAX(last_ns, sample->time_ns);
    }
    for (size_t id = profile->stacks.count - 1; samples->count && id; id--) {
        const struct stack *stack = &profile->stacks.items[id];
        walked[stack->caller] |= walked[id];
        used[stack->frame] |= walked[id];
    }
    free(walked);
    return last_ns;
}

void perfetto_write_samples(struct perfetto_writer *writer)
{
    const struct profile *profile = &writer->timeline->profile;

    if (!profile->samples.count && !profile->other_samples.count)
        return;

    bool *used = xcalloc(profile->frames.count, sizeof(*used));
    bool *written = xcalloc(profile->stacks.count, sizeof(*written));
    int64_t last_ns = mark_frames(profile, &profile->samples, used);
    int64_t last_other_ns = mark_frames(profile, &profile->other_samples, used);

    for (binary_id id = 0; id < profile->binaries.count; id++)
        write_mapping(writer, id);
    for (stack_frame_id id = 1; id < profile->frames.count; id++) {
        if (used[id])
            write_frame(writer, id);
    }
    write_list(writer, &profile->samples, written);
    write_list(writer, &profile->other_samples, written);
    for (stack_frame_id id = 1; id < profile->frames.count; id++) {
        if (used[id] && profile->frames.items[id].file)
            write_source_line(writer, &profile->frames.items[id], MAX(last_ns, last_other_ns));
    }
    free(written);
    free(used);
}
