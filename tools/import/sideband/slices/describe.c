#include "import/sideband/slices/describe.h"

struct named_value {
    int64_t value;
    const char *name;
};

static const char *find_name(const struct named_value *names, size_t count, int64_t value)
{
    for (size_t i = 0; i < count; i++) {
        if (names[i].value == value)
            return names[i].name;
    }
    return NULL;
}

const char *call_name(uint32_t call)
{
    static const char *const names[] = {
#define X(number, name) [number] = "vk" #name,
        SB_CALLS(X)
#undef X
    };

    return call < ARRAY_SIZE(names) ? names[call] : NULL;
}

const char *result_name(int32_t result)
{
#define RESULT(name)                                                                               \
    {                                                                                              \
        name, #name                                                                                \
    }
    static const struct named_value names[] = {
        RESULT(VK_SUCCESS),
        RESULT(VK_NOT_READY),
        RESULT(VK_TIMEOUT),
        RESULT(VK_INCOMPLETE),
        RESULT(VK_SUBOPTIMAL_KHR),
        RESULT(VK_PIPELINE_COMPILE_REQUIRED),
        RESULT(VK_THREAD_IDLE_KHR),
        RESULT(VK_THREAD_DONE_KHR),
        RESULT(VK_OPERATION_DEFERRED_KHR),
        RESULT(VK_OPERATION_NOT_DEFERRED_KHR),
        RESULT(VK_ERROR_OUT_OF_HOST_MEMORY),
        RESULT(VK_ERROR_OUT_OF_DEVICE_MEMORY),
        RESULT(VK_ERROR_INITIALIZATION_FAILED),
        RESULT(VK_ERROR_DEVICE_LOST),
        RESULT(VK_ERROR_MEMORY_MAP_FAILED),
        RESULT(VK_ERROR_TOO_MANY_OBJECTS),
        RESULT(VK_ERROR_UNKNOWN),
        RESULT(VK_ERROR_INVALID_EXTERNAL_HANDLE),
        RESULT(VK_ERROR_SURFACE_LOST_KHR),
        RESULT(VK_ERROR_NATIVE_WINDOW_IN_USE_KHR),
        RESULT(VK_ERROR_OUT_OF_DATE_KHR),
    };
#undef RESULT

    return find_name(names, ARRAY_SIZE(names), result);
}

const char *stage_name(uint32_t stage)
{
    static const struct named_value names[] = {
        {VK_SHADER_STAGE_VERTEX_BIT, "vertex"},
        {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "tessellation control"},
        {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, "tessellation evaluation"},
        {VK_SHADER_STAGE_GEOMETRY_BIT, "geometry"},
        {VK_SHADER_STAGE_FRAGMENT_BIT, "fragment"},
        {VK_SHADER_STAGE_COMPUTE_BIT, "compute"},
        {VK_SHADER_STAGE_TASK_BIT_EXT, "task"},
        {VK_SHADER_STAGE_MESH_BIT_EXT, "mesh"},
        {VK_SHADER_STAGE_RAYGEN_BIT_KHR, "ray generation"},
        {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, "any hit"},
        {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "closest hit"},
        {VK_SHADER_STAGE_MISS_BIT_KHR, "miss"},
        {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, "intersection"},
        {VK_SHADER_STAGE_CALLABLE_BIT_KHR, "callable"},
    };

    return find_name(names, ARRAY_SIZE(names), stage);
}

const char *present_mode_name(const struct object *swapchain)
{
    static const struct named_value names[] = {
        {VK_PRESENT_MODE_IMMEDIATE_KHR, "IMMEDIATE"},
        {VK_PRESENT_MODE_MAILBOX_KHR, "MAILBOX"},
        {VK_PRESENT_MODE_FIFO_KHR, "FIFO"},
        {VK_PRESENT_MODE_FIFO_RELAXED_KHR, "FIFO_RELAXED"},
        {VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR, "SHARED_DEMAND_REFRESH"},
        {VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR, "SHARED_CONTINUOUS_REFRESH"},
        {1000361000, "FIFO_LATEST_READY"}, /* newer than the oldest headers that qprof builds on */
    };

    /* gamescope's layer hands the driver MAILBOX, and paces the frames itself. */
    if (swapchain->under_gamescope)
        return "chosen by gamescope";
    return find_name(names, ARRAY_SIZE(names), swapchain->detail);
}

void describe_value(struct recording *recording, const char *key, unsigned ordinal,
                    enum arg_type type, uint64_t value)
{
    char numbered[64];

    if (ordinal >= MAX_DESCRIBED)
        return;
    if (ordinal)
        snprintf(numbered, sizeof(numbered), "%s_%u", key, ordinal);
    timeline_add_arg(recording->timeline, ordinal ? numbered : key, type, value);
}

void describe_text(struct recording *recording, const char *key, unsigned ordinal, const char *text)
{
    if (text && *text)
        describe_value(recording, key, ordinal, ARG_STRING,
                       strtab_add(&recording->timeline->strings, text));
}

static void put_object(struct recording *recording, const struct call *call, const char *key,
                       unsigned ordinal, const struct object *object, uint64_t handle)
{
    string_id name = object_name(&recording->objects, object, call->record.begin_ns);

    if (handle)
        describe_value(recording, key, ordinal, name ? ARG_STRING : ARG_HANDLE,
                       name ? name : handle);
}

void describe_object(struct recording *recording, const struct call *call, const char *key,
                     unsigned ordinal, VkObjectType type, uint64_t handle)
{
    put_object(recording, call, key, ordinal, recording_object(recording, call, type, handle),
               handle);
}

void describe_sync(struct recording *recording, const struct call *call, const char *key,
                   unsigned ordinal, VkObjectType type, const struct sb_operand *operand)
{
    const struct object *object = recording_object(recording, call, type, operand->handle);
    char detail[48];

    put_object(recording, call, key, ordinal, object, operand->handle);
    if (object && object->timeline) {
        stpcpy(stpcpy(detail, key), "_value");
        describe_value(recording, detail, ordinal, ARG_UINT, operand->value);
    }
    if (object && (object->imported || object->exported)) {
        stpcpy(stpcpy(detail, key), "_external");
        describe_text(recording, detail, ordinal, object->imported ? "imported" : "exported");
    }
}
