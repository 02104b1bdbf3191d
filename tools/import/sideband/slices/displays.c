#include "import/sideband/slices/displays.h"

#include "util/message.h"
#include "util/text.h"

#define MIN_WAIT_NS 50000
/* A display may know of a time that is just ahead, and a report never comes an hour late. */
#define MAX_AHEAD_NS INT64_C(50000000)
#define MAX_AGE_NS INT64_C(3600000000000)
/* No present waits longer than this for its turn, unless the window is hidden. */
#define MAX_LATENCY_NS INT64_C(1000000000)

struct present_id {
    uint64_t swapchain, id;
    uint32_t role;
    int64_t begin_ns;
    const struct call *call;
};

typedef VEC(struct present_id) id_list;

static uint32_t index_of(const struct displays *displays, const struct call *call)
{
    return (uint32_t)(call - displays->recording->calls.items);
}

struct display displays_find(const struct displays *displays, const struct call *present,
                             uint64_t swapchain)
{
    uint32_t number = map_get(&displays->numbers, swapchain, index_of(displays, present));

    return number ? displays->items.items[number - 1] : (struct display){0};
}

/* The first time that is given for a present stays. */
static void add(struct displays *displays, const struct call *present, uint64_t swapchain,
                struct display display)
{
    if (displays_find(displays, present, swapchain).source)
        return;
    vec_push(&displays->items, display);
    map_put(&displays->numbers, swapchain, index_of(displays, present),
            (uint32_t)displays->items.count);
}

static int compare_keys(const struct present_id *left, const struct present_id *right)
{
    if (left->swapchain != right->swapchain)
        return COMPARE(left->swapchain, right->swapchain);
    return left->role != right->role ? COMPARE(left->role, right->role)
                                     : COMPARE(left->id, right->id);
}

static int compare_ids(const void *a, const void *b)
{
    const struct present_id *left = a, *right = b;
    int order = compare_keys(left, right);

    return order ? order : COMPARE(left->begin_ns, right->begin_ns);
}

static id_list list_ids(const struct recording *recording)
{
    struct sb_operand operand;
    id_list ids = {0};

    vec_foreach (call, &recording->calls) {
        if (call->record.call != SB_CALL_QueuePresentKHR)
            continue;
        for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
            if (operand.role == SB_OP_PRESENT_ID || operand.role == SB_OP_GOOGLE_PRESENT_ID ||
                operand.role == SB_OP_FRAME)
                vec_push(&ids, (struct present_id){operand.handle, operand.value, operand.role,
                                                   call->record.begin_ns, call});
        }
    }
    vec_sort(&ids, compare_ids);
    return ids;
}

/* VK_GOOGLE_display_timing lets a game repeat an id while the last such present is still queued. */
static bool is_ambiguous(const struct displays *displays, const struct present_id *earlier,
                         const struct present_id *latest)
{
    const struct recording *recording = displays->recording;
    const VkObjectType type = VK_OBJECT_TYPE_SWAPCHAIN_KHR;

    return !compare_keys(earlier, latest) &&
           latest->begin_ns - earlier->begin_ns < MAX_LATENCY_NS &&
           !displays_find(displays, earlier->call, earlier->swapchain).source &&
           recording_object(recording, earlier->call, type, earlier->swapchain) ==
               recording_object(recording, latest->call, type, latest->swapchain);
}

static enum display_source source_of(const struct sb_display *report)
{
    static const enum display_source sources[] = {
        [SB_DISPLAY_PROGRAM] = DISPLAY_SOURCE_PROGRAM,
        [SB_DISPLAY_WAYLAND] = DISPLAY_SOURCE_WAYLAND,
        [SB_DISPLAY_X11] = DISPLAY_SOURCE_X11,
        [SB_DISPLAY_XWAYLAND] = DISPLAY_SOURCE_XWAYLAND,
        [SB_DISPLAY_PRESENT_WAIT] = DISPLAY_SOURCE_PRESENT_WAIT,
        [SB_DISPLAY_PRESENT_TIMING] = DISPLAY_SOURCE_PRESENT_TIMING,
    };

    return sources[report->source < sizeof(sources) / sizeof(*sources) ? report->source
                                                                       : SB_DISPLAY_PROGRAM];
}

/* Returns false if the report fits no one present. */
static bool add_report(struct displays *displays, const id_list *ids,
                       const struct sb_display *report)
{
    int64_t age_ns = (int64_t)(report->clock_ns - report->displayed_ns);
    size_t after;

    if (age_ns < -MAX_AHEAD_NS || age_ns > MAX_AGE_NS)
        return false;

    int64_t time_ns = report->time_ns - age_ns;
    struct present_id wanted = {report->swapchain, report->present_id, report->id_role,
                                MIN(time_ns, report->time_ns), NULL};
    SEARCH_FIRST(after, ids->count, compare_ids(&ids->items[after], &wanted) > 0);

    const struct present_id *latest = after ? &ids->items[after - 1] : NULL;
    if (!latest || compare_keys(latest, &wanted) ||
        (after > 1 && is_ambiguous(displays, latest - 1, latest)))
        return false;
    add(displays, latest->call, report->swapchain,
        (struct display){report->flags & SB_DISPLAY_DISCARDED ? 0 : time_ns, report->refresh_ns,
                         source_of(report)});
    return true;
}

static void add_reports(struct displays *displays)
{
    const struct recording *recording = displays->recording;
    id_list ids = list_ids(recording);
    size_t unfit_count = 0;

    /* The layer also hears of presents from before the recording, and of other libraries'. */
    vec_foreach (report, &recording->displays)
        unfit_count += !add_report(displays, &ids, report) && report->id_role != SB_OP_FRAME;
    if (unfit_count && !recording->holes.count)
        message("%s: left out %s display times that fit no one present", recording->file->path,
                text_count(unfit_count).text);
    vec_finish(&ids);
}

/* A wait for a present tells when it reached the display only if it had to wait. */
static void add_waits(struct displays *displays)
{
    const struct recording *recording = displays->recording;

    vec_foreach (wait, &recording->waits) {
        const struct sb_call *waiter = &recording->calls.items[wait->call].record;
        uint32_t present = recording->signals.items[wait->signal].call;
        bool waited = waiter->end_ns - waiter->begin_ns >= MIN_WAIT_NS ||
                      wait->operand.flags & SB_SYNC_CHANGED;

        if (wait->operand.role == SB_OP_PRESENT_ID && present && waited &&
            wait->operand.flags & SB_SYNC_READY)
            add(displays, &recording->calls.items[present], wait->operand.handle,
                (struct display){waiter->end_ns, 0, DISPLAY_SOURCE_PROGRAM});
    }
}

void displays_init(struct displays *displays, const struct recording *recording)
{
    *displays = (struct displays){.recording = recording};
    if (recording->displays.count)
        add_reports(displays);
    add_waits(displays);
}

void displays_finish(struct displays *displays)
{
    map_finish(&displays->numbers);
    vec_finish(&displays->items);
}
