/* A slice for each present, from the return of the one before it, and the frame time counter. */
#include "import/sideband/describe.h"
#include "import/sideband/displays.h"

struct present {
    const struct object *swapchain; /* NULL if its creation was lost */
    uint64_t handle, frame;
    const struct call *call;
    int64_t displayed_ns;
};

/* Swapchains that follow one another, as on each resize, share a pair of tracks. */
struct row {
    int64_t free_ns;
    string_id name;
    track_id frames, times;
};

typedef VEC(struct row) row_list;

static bool same_swapchain(const struct present *a, const struct present *b)
{
    return a->swapchain == b->swapchain && a->handle == b->handle;
}

static int64_t created_ns(const struct present *present)
{
    return present->swapchain ? present->swapchain->begin_ns : 0;
}

static int compare_presents(const void *a, const void *b)
{
    const struct present *left = a, *right = b;

    if (created_ns(left) != created_ns(right))
        return COMPARE(created_ns(left), created_ns(right));
    return left->handle != right->handle ? COMPARE(left->handle, right->handle)
                                         : COMPARE(left->call, right->call);
}

static track_id add_track(struct recording *recording, enum track_kind kind, const char *title,
                          string_id name, size_t ordinal)
{
    struct strtab *strings = &recording->timeline->strings;
    struct track track = {.kind = kind, .process = recording->process};

    track.name = name      ? strtab_printf(strings, "%s (%s)", title, strtab_get(strings, name))
                 : ordinal ? strtab_printf(strings, "%s (swapchain %zu)", title, ordinal + 1)
                           : strtab_add(strings, title);
    return timeline_add_track(recording->timeline, track);
}

static struct row *find_row(struct recording *recording, row_list *rows,
                            const struct present *first)
{
    string_id name = object_name(&recording->objects, first->swapchain, NEVER);

    vec_foreach (row, rows) {
        if (row->name == name && row->free_ns <= first->call->record.begin_ns)
            return row;
    }

    struct row row = {
        .name = name,
        .frames = add_track(recording, TRACK_FLAT, "Frames", name, rows->count),
        .times = add_track(recording, TRACK_COUNTER, "Frame time, ms", name, rows->count),
    };
    vec_push(rows, row);
    return vec_last(rows);
}

/* Frame 0 begins when its swapchain is made. A frame whose predecessor was lost has no known
 * beginning, so it covers only its present, and has no frame time. */
static void show_frame(struct recording *recording, const struct row *row,
                       const struct present *present, const struct present *previous)
{
    struct timeline *timeline = recording->timeline;
    const struct sb_call *call = &present->call->record;
    bool follows = previous && previous->frame + 1 == present->frame;
    struct slice slice = {
        .begin_ns = follows ? previous->call->record.end_ns : created_ns(present),
        .end_ns = call->end_ns,
        .track = row->frames,
    };
    struct frame frame = {
        .present = present->call->slice,
        .thread = timeline_own_thread(timeline, recording->pid, call->tid),
        .number = present->frame,
        .displayed_ns = present->displayed_ns,
        .follows = follows || (!present->frame && row->free_ns &&
                               !recording_lacks_frames(recording, row->free_ns, call->end_ns)),
    };

    if (!follows && (present->frame || !present->swapchain)) {
        slice.begin_ns = call->begin_ns;
        slice.flags = SLICE_INFERRED;
    }
    timeline_add_frame(timeline, slice, frame);
    if (present->displayed_ns)
        describe_value(recording, "displayed_ns", 0, ARG_INT, (uint64_t)present->displayed_ns);
    if (present->swapchain)
        describe_text(recording, "present_mode", 0, present_mode_name(present->swapchain->detail));
    if (follows)
        timeline_add_counter_value(timeline, row->times, slice.begin_ns,
                                   (double)(slice.end_ns - slice.begin_ns) / 1e6);
}

void recording_show_frames(struct recording *recording)
{
    struct displays displays;
    VEC(struct present) presents = {0};
    struct sb_operand operand;
    row_list rows = {0};
    struct row *row = NULL;

    displays_init(&displays, recording);
    vec_foreach (call, &recording->calls) {
        if (call->record.call != SB_CALL_QueuePresentKHR)
            continue;
        for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
            if (operand.role != SB_OP_FRAME)
                continue;
            const struct object *swapchain =
                recording_object(recording, call, VK_OBJECT_TYPE_SWAPCHAIN_KHR, operand.handle);
            vec_push(&presents, (struct present){swapchain && swapchain->created ? swapchain : NULL,
                                                 operand.handle, operand.value, call,
                                                 displays_find(&displays, call, operand.handle)});
        }
    }

    vec_sort(&presents, compare_presents);
    vec_foreach (present, &presents) {
        bool continues = row && same_swapchain(present - 1, present);
        if (!continues)
            row = find_row(recording, &rows, present);
        show_frame(recording, row, present, continues ? present - 1 : NULL);
        row->free_ns = present->call->record.end_ns;
    }
    displays_finish(&displays);
    vec_finish(&presents);
    vec_finish(&rows);
}
