#include "import/sideband/slices/compiles.h"

#include <inttypes.h>

#include "import/sideband/slices/describe.h"

/* A ray tracing pipeline can have thousands of stages. */
#define MAX_NAMED_PARTS 6

struct made {
    struct sb_operand operand;
    string_id name;
};

/* The list of a pipeline's stages and libraries. */
struct parts {
    char *names, *hashes;
    unsigned count, library_count;
};

void compiles_init(struct compiles *compiles, struct recording *recording)
{
    *compiles = (struct compiles){.recording = recording};
    for (uint32_t i = 0; i < recording->identifiers.count; i++)
        map_put(&compiles->identifiers, recording->identifiers.items[i].identifier_hash, 0, i + 1);
}

void compiles_finish(struct compiles *compiles)
{
    map_finish(&compiles->identifiers);
}

/* Takes `part`. */
static void append(char **list, char *part)
{
    char *longer = *list ? xasprintf("%s + %s", *list, part) : xstrdup(part);

    free(*list);
    free(part);
    *list = longer;
}

/* Returns the module that holds a stage's code, if any, and turns the stage's hash into that of the
 * SPIR-V where the capture knows it. */
static const struct object *resolve_code(const struct compiles *compiles, const struct call *call,
                                         struct sb_operand *stage)
{
    const struct recording *recording = compiles->recording;
    uint32_t known = map_get(&compiles->identifiers, stage->value, 0);
    const struct object *module = NULL;

    if (stage->flags == SB_CODE_MODULE) {
        module = recording_object(recording, call, VK_OBJECT_TYPE_SHADER_MODULE, stage->handle);
    } else if (stage->flags == SB_CODE_IDENTIFIER && known) {
        const struct sb_shader_identifier *record = &recording->identifiers.items[known - 1];
        struct object_key key = {record->module, record->device, VK_OBJECT_TYPE_SHADER_MODULE};
        module = objects_find(&recording->objects, key, record->time_ns);
        if (!record->module)
            *stage = (struct sb_operand){SB_OP_STAGE, SB_CODE_SPIRV, stage->index, 0,
                                         record->spirv_hash};
    }
    if (module && module->created)
        *stage = (struct sb_operand){SB_OP_STAGE, SB_CODE_SPIRV, stage->index, 0, module->value};
    return module;
}

static void add_stage(const struct compiles *compiles, const struct call *call,
                      struct sb_operand stage, struct parts *parts)
{
    const struct recording *recording = compiles->recording;
    const struct object *module = resolve_code(compiles, call, &stage);
    string_id name = object_name(&recording->objects, module, call->record.begin_ns);
    const char *kind = stage_name(stage.index) ? stage_name(stage.index) : "shader";
    const char *source = stage.flags == SB_CODE_IDENTIFIER ? "identifier "
                         : stage.flags == SB_CODE_BINARY   ? "binary "
                                                           : "";
    char *hashed = stage.flags == SB_CODE_MODULE
                       ? xstrdup(kind)
                       : xasprintf("%s %s%016" PRIx64, kind, source, stage.value);

    if (!name && stage.flags == SB_CODE_SPIRV)
        name = map_get(&recording->shader_sources, stage.value, 0);
    append(&parts->names, xstrdup(name ? recording_text(recording, name) : hashed));
    append(&parts->hashes, hashed);
}

static void add_library(const struct compiles *compiles, const struct call *call, uint64_t handle,
                        struct parts *parts)
{
    const struct recording *recording = compiles->recording;
    const struct object *library =
        recording_object(recording, call, VK_OBJECT_TYPE_PIPELINE, handle);
    string_id name =
        library ? map_get(&recording->pipeline_names, object_index(&recording->objects, library), 0)
                : 0;

    /* Libraries of libraries could double a name's length at each step. */
    if (name)
        append(&parts->names, xasprintf("%.200s", recording_text(recording, name)));
}

static struct parts list_parts(const struct compiles *compiles, const struct call *call,
                               struct cursor operands)
{
    struct parts parts = {0};
    struct sb_operand operand;

    while (next_operand(&operands, &operand) && operand.role != SB_OP_PIPELINE) {
        parts.library_count += operand.role == SB_OP_LIBRARY;
        if ((operand.role != SB_OP_STAGE && operand.role != SB_OP_LIBRARY) ||
            parts.count++ >= MAX_NAMED_PARTS)
            continue;
        if (operand.role == SB_OP_STAGE)
            add_stage(compiles, call, operand, &parts);
        else
            add_library(compiles, call, operand.handle, &parts);
    }
    if (parts.count > MAX_NAMED_PARTS)
        append(&parts.names, xasprintf("%u more", parts.count - MAX_NAMED_PARTS));
    return parts;
}

static const char *kind_of(const struct sb_operand *made, const struct parts *parts)
{
    if (made->index == VK_OBJECT_TYPE_SHADER_MODULE)
        return "module";
    if (made->flags & SB_PIPELINE_FROM_BINARY)
        return "binary";
    if (made->flags & SB_PIPELINE_LIBRARY)
        return "library";
    if (parts->library_count && made->flags & SB_PIPELINE_OPTIMIZED_LINK)
        return "optimized link";
    if (parts->library_count)
        return parts->library_count == parts->count ? "fast link" : "compile and link";
    return "full compile";
}

static string_id name_one(struct recording *recording, const struct call *call,
                          const struct sb_operand *made, const struct parts *parts)
{
    struct object_key key = {made->handle, call->record.device, made->index};
    const struct object *object = objects_find(&recording->objects, key, call->record.end_ns);
    string_id name = object_name(&recording->objects, object, call->record.end_ns);

    if (!name && parts->names)
        name = strtab_add(&recording->timeline->strings, parts->names);
    if (object)
        map_put(&recording->pipeline_names, object_index(&recording->objects, object), 0, name);
    return name;
}

void compiles_name_unread(struct compiles *compiles, int64_t until_ns)
{
    struct recording *recording = compiles->recording;
    struct sb_operand operand;

    for (; compiles->next_unread < recording->unread_compiles.count; compiles->next_unread++) {
        const struct call *call = &recording->unread_compiles.items[compiles->next_unread];
        if (call->record.begin_ns > until_ns)
            return;

        for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
            if (operand.role != SB_OP_PIPELINE)
                continue;
            struct parts parts = list_parts(compiles, call, operands);
            name_one(recording, call, &operand, &parts);
            free(parts.names);
            free(parts.hashes);
        }
    }
}

static string_id describe_one(struct compiles *compiles, const struct call *call,
                              const struct sb_operand *made, struct cursor rest, unsigned ordinal)
{
    struct recording *recording = compiles->recording;
    struct parts parts = list_parts(compiles, call, rest);
    string_id name = name_one(recording, call, made, &parts);

    describe_text(recording, "name", ordinal, recording_text(recording, name));
    describe_text(recording, "kind", ordinal, kind_of(made, &parts));
    describe_text(recording, "stages", ordinal, parts.hashes);
    if (made->flags & SB_PIPELINE_FEEDBACK) {
        describe_value(recording, "cache_hit", ordinal, ARG_BOOL,
                       !!(made->flags & SB_PIPELINE_CACHE_HIT));
        describe_value(recording, "driver_ns", ordinal, ARG_UINT, made->value);
    }
    if (made->flags & SB_PIPELINE_DEFERRED)
        describe_value(recording, "deferred", ordinal, ARG_BOOL, true);

    free(parts.names);
    free(parts.hashes);
    return name ? name : strtab_add(&recording->timeline->strings, "pipeline without shaders");
}

/* Where the driver's times for several pipelines add up to the call's, it made one after another,
 * and the call is divided among them. Otherwise they share it. */
static void add_spans(struct timeline *timeline, struct compile whole, const struct made *made,
                      size_t count)
{
    double call_ns = (double)(whole.end_ns - whole.begin_ns), total_ns = 0, so_far_ns = 0;

    for (size_t i = 0; i < count; i++)
        total_ns += (double)made[i].operand.value;

    if (count == 1 || total_ns <= 0.8 * call_ns || total_ns > 1.05 * call_ns) {
        whole.name = count == 1
                         ? made->name
                         : strtab_printf(&timeline->strings, "%s and %zu more pipelines",
                                         strtab_get(&timeline->strings, made->name), count - 1);
        vec_push(&timeline->compiles, whole);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct compile part = whole;
        part.begin_ns = whole.begin_ns + (int64_t)(so_far_ns / total_ns * call_ns);
        so_far_ns += (double)made[i].operand.value;
        part.end_ns = whole.begin_ns + (int64_t)(so_far_ns / total_ns * call_ns);
        part.name = made[i].name;
        vec_push(&timeline->compiles, part);
    }
}

void compiles_describe(struct compiles *compiles, const struct call *call, thread_id thread)
{
    struct timeline *timeline = compiles->recording->timeline;
    struct compile whole = {call->record.begin_ns, call->record.end_ns, thread, call->slice, 0};
    VEC(struct made) made = {0};
    struct sb_operand operand;

    for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
        if (operand.role != SB_OP_PIPELINE)
            continue;
        string_id name = describe_one(compiles, call, &operand, operands, (unsigned)made.count);
        vec_push(&made, (struct made){operand, name});
    }
    if (made.count > 1)
        timeline_add_arg(timeline, "count", ARG_UINT, made.count);
    if (made.count)
        add_spans(timeline, whole, made.items, made.count);
    vec_finish(&made);
}
