#include "import/sideband/slices/passes.h"

#include <inttypes.h>

#include "import/sideband/slices/describe.h"

#define FORMAT(name) [VK_FORMAT_##name] = #name

/* Those that are commonly rendered to. */
static const char *const format_names[UINT8_MAX + 1] = {
    FORMAT(R8_UNORM),
    FORMAT(R8_UINT),
    FORMAT(R8G8_UNORM),
    FORMAT(R8G8B8A8_UNORM),
    FORMAT(R8G8B8A8_SNORM),
    FORMAT(R8G8B8A8_UINT),
    FORMAT(R8G8B8A8_SRGB),
    FORMAT(B8G8R8A8_UNORM),
    FORMAT(B8G8R8A8_SRGB),
    FORMAT(R5G6B5_UNORM_PACK16),
    FORMAT(A2R10G10B10_UNORM_PACK32),
    FORMAT(A2B10G10R10_UNORM_PACK32),
    FORMAT(R16_UNORM),
    FORMAT(R16_UINT),
    FORMAT(R16_SFLOAT),
    FORMAT(R16G16_UNORM),
    FORMAT(R16G16_SNORM),
    FORMAT(R16G16_SFLOAT),
    FORMAT(R16G16B16A16_UNORM),
    FORMAT(R16G16B16A16_UINT),
    FORMAT(R16G16B16A16_SFLOAT),
    FORMAT(R32_UINT),
    FORMAT(R32_SFLOAT),
    FORMAT(R32G32_UINT),
    FORMAT(R32G32_SFLOAT),
    FORMAT(R32G32B32A32_UINT),
    FORMAT(R32G32B32A32_SFLOAT),
    FORMAT(B10G11R11_UFLOAT_PACK32),
    FORMAT(E5B9G9R9_UFLOAT_PACK32),
    FORMAT(D16_UNORM),
    FORMAT(X8_D24_UNORM_PACK32),
    FORMAT(D32_SFLOAT),
    FORMAT(S8_UINT),
    FORMAT(D16_UNORM_S8_UINT),
    FORMAT(D24_UNORM_S8_UINT),
    FORMAT(D32_SFLOAT_S8_UINT),
    [UINT8_MAX] = "an extension's format",
};

static const char *const run_names[] = {
    [SB_RUN_DISPATCHES] = "dispatches",
    [SB_RUN_RAYS] = "ray tracing",
    [SB_RUN_BUILDS] = "acceleration structure builds",
    [SB_RUN_BUFFER_COPIES] = "buffer copies",
    [SB_RUN_UPLOADS] = "image uploads",
    [SB_RUN_READBACKS] = "image readbacks",
    [SB_RUN_IMAGE_COPIES] = "image copies",
};

const char *next_mark(struct cursor *marks, struct sb_mark *mark)
{
    return marks->left && cursor_read(marks, mark, sizeof(*mark))
               ? cursor_take(marks, mark->text_size)
               : NULL;
}

void pass_namer_init(struct pass_namer *namer, struct recording *recording)
{
    *namer = (struct pass_namer){.recording = recording};
}

void pass_namer_finish(struct pass_namer *namer)
{
    map_finish(&namer->variants);
    map_finish(&namer->holders);
    map_finish(&namer->used);
    map_finish(&namer->passes);
}

static string_id describe_pass(struct strtab *strings, const struct sb_mark *mark, uint64_t formats)
{
    string_id name = strtab_printf(strings, "render pass %ux%u", mark->width, mark->height);

    for (const char *joint = " "; formats; formats >>= 8, joint = " + ") {
        const char *known = format_names[(uint8_t)formats], *start = strtab_get(strings, name);
        name = known ? strtab_printf(strings, "%s%s%s", start, joint, known)
                     : strtab_printf(strings, "%s%sformat %u", start, joint, (uint8_t)formats);
    }
    return name;
}

string_id pass_name(struct pass_namer *namer, const struct batch *batch, const struct sb_mark *mark,
                    const char *formats)
{
    struct recording *recording = namer->recording;
    const struct call *call = &recording->calls.items[batch->call];
    const struct object *pass =
        recording_object(recording, call, VK_OBJECT_TYPE_RENDER_PASS, mark->render_pass);
    string_id name = object_name(&recording->objects, pass, call->record.begin_ns);
    uint32_t size = (uint32_t)mark->width << 16 | mark->height;
    uint64_t packed = 0;

    if (name)
        return name;
    memcpy(&packed, formats, MIN(sizeof(packed), (size_t)mark->text_size));
    name = map_get(&namer->passes, packed, size);
    if (!name) {
        name = describe_pass(&recording->timeline->strings, mark, packed);
        map_put(&namer->passes, packed, size, name);
    }
    return name;
}

static struct sb_run_mark as_run(const struct sb_mark *mark)
{
    struct sb_run_mark run;

    memcpy(&run, mark, sizeof(run));
    return run;
}

/* Pipelines with the same shaders are numbered as they come into use. One that is made anew takes
 * over the number of one that is gone. */
static string_id variant_name(struct pass_namer *namer, const struct object *pipeline,
                              int64_t time_ns)
{
    const struct objects *objects = &namer->recording->objects;
    struct strtab *strings = &namer->recording->timeline->strings;
    uint32_t index = (uint32_t)object_index(objects, pipeline), number = 1;
    string_id name = map_get(&namer->variants, index, 0),
              shaders = map_get(&namer->recording->pipeline_names, index, 0);

    if (name || !shaders)
        return name;
    for (uint32_t holder; (holder = map_get(&namer->holders, shaders, number)) &&
                          objects->lives.items[holder - 1].end_ns > time_ns;)
        number++;
    name = number == 1 ? shaders
                       : strtab_printf(strings, "%s #%u", strtab_get(strings, shaders), number);
    map_put(&namer->holders, shaders, number, index + 1);
    map_put(&namer->variants, index, 0, name);
    return name;
}

static const struct object *pipeline_of(const struct recording *recording,
                                        const struct batch *batch, const struct sb_mark *mark)
{
    const struct call *call = &recording->calls.items[batch->call];
    uint64_t handle = as_run(mark).pipeline;
    const struct object *shader = recording_object(recording, call, OBJECT_TYPE_SHADER, handle);

    return shader ? shader : recording_object(recording, call, VK_OBJECT_TYPE_PIPELINE, handle);
}

static string_id kind_name(const struct pass_namer *namer, uint32_t kind)
{
    return kind < ARRAY_SIZE(run_names) && run_names[kind]
               ? strtab_add(&namer->recording->timeline->strings, run_names[kind])
               : 0;
}

string_id run_name(struct pass_namer *namer, const struct batch *batch, const struct sb_mark *mark)
{
    struct recording *recording = namer->recording;
    const struct call *call = &recording->calls.items[batch->call];
    struct sb_run_mark run = as_run(mark);

    if (!run.pipeline)
        return kind_name(namer, run.run);

    const struct object *pipeline = pipeline_of(recording, batch, mark);
    string_id name = object_name(&recording->objects, pipeline, call->record.begin_ns);

    if (!name && pipeline)
        name = variant_name(namer, pipeline, call->record.begin_ns);
    return name ? name
                : strtab_printf(&recording->timeline->strings, "pipeline 0x%" PRIx64, run.pipeline);
}

string_id first_use_name(struct pass_namer *namer, const struct batch *batch,
                         const struct sb_mark *mark)
{
    const struct recording *recording = namer->recording;
    const struct object *pipeline = pipeline_of(recording, batch, mark);

    if (!pipeline || map_get(&namer->used, object_index(&recording->objects, pipeline), 0))
        return 0;
    map_put(&namer->used, object_index(&recording->objects, pipeline), 0, 1);
    return run_name(namer, batch, mark);
}

struct counted_work counted_work_of(struct pass_namer *namer, const struct batch *batch,
                                    const struct sb_mark *mark, const char *text)
{
    struct sb_run_mark run = as_run(mark);
    struct sb_count work = {0};
    size_t size = MIN(sizeof(work), (size_t)mark->text_size);

    memcpy(&work, text, size);
    return (struct counted_work){
        .batch = batch->slice,
        .name = run.pipeline ? run_name(namer, batch, mark)
                             : strtab_add_sized(&namer->recording->timeline->strings, text + size,
                                                mark->text_size - size),
        .is_label = !run.pipeline,
        .within = kind_name(namer, run.run),
        .amounts = {work.commands, work.size},
    };
}

void describe_work(struct recording *recording, const struct batch *batch)
{
#define X(name, key) key,
    static const char *const keys[] = {SB_AMOUNTS(X)};
#undef X
    struct cursor marks = batch->marks;
    struct sb_work total = {0};
    struct sb_mark mark;

    for (const char *text; (text = next_mark(&marks, &mark));) {
        struct sb_work work = {0};
        if (mark.kind != SB_MARK_WORK)
            continue;
        memcpy(&work, text, MIN(sizeof(work), (size_t)mark.text_size));
        for (size_t i = 0; i < SB_AMOUNT_COUNT; i++)
            total.amounts[i] += work.amounts[i];
    }
    for (size_t i = 0; i < SB_AMOUNT_COUNT; i++) {
        if (total.amounts[i])
            describe_value(recording, keys[i], 0, ARG_UINT, total.amounts[i]);
    }
}
