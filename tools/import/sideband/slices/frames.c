/* A slice for each present, from the return of the one before it, and the frame time counter.
 * The layer counts presents in each swapchain. Here they count on through a window's swapchains. */
#include "import/sideband/slices/describe.h"
#include "import/sideband/slices/displays.h"

struct present {
    const struct object *swapchain; /* NULL if its creation was lost */
    uint64_t handle, frame;
    const struct call *call;
    unsigned ordinal; /* among the swapchains of its call */
    struct display display;
};

typedef VEC(struct present) present_list;

struct swapchain {
    const struct present *presents;
    size_t present_count; /* of those in the capture */
    uint64_t frame_count; /* with those that are not */
    uint64_t surface;     /* 0 if it is not known */
    string_id name;
    struct span life;
    struct span use; /* from its first present to its last, or else the moment of its creation */
};

typedef VEC(struct swapchain) swapchain_list;

/* Swapchains that follow one another, as on each resize. */
struct window {
    const struct swapchain *swapchain; /* the latest */
    uint64_t first_frame;              /* of that swapchain */
    const struct present *last;        /* that was shown, or NULL */
    uint64_t last_frame;
    track_id frames, times;
};

typedef VEC(struct window) window_list;

static int compare_presents(const void *a, const void *b)
{
    const struct present *left = a, *right = b;

    if (left->swapchain != right->swapchain)
        return COMPARE((uintptr_t)left->swapchain, (uintptr_t)right->swapchain);
    return left->handle != right->handle ? COMPARE(left->handle, right->handle)
                                         : COMPARE(left->call, right->call);
}

static present_list list_presents(const struct recording *recording)
{
    present_list presents = {0};
    struct displays displays;
    struct sb_operand operand;

    displays_init(&displays, recording);
    vec_foreach (call, &recording->calls) {
        unsigned ordinal = 0;
        if (call->record.call != SB_CALL_QueuePresentKHR)
            continue;
        for (struct cursor operands = call->operands; next_operand(&operands, &operand);) {
            if (operand.role != SB_OP_FRAME)
                continue;
            const struct object *swapchain =
                recording_object(recording, call, VK_OBJECT_TYPE_SWAPCHAIN_KHR, operand.handle);
            vec_push(&presents, (struct present){swapchain && swapchain->created ? swapchain : NULL,
                                                 operand.handle, operand.value, call, ordinal++,
                                                 displays_find(&displays, call, operand.handle)});
        }
    }
    displays_finish(&displays);
    vec_sort(&presents, compare_presents);
    return presents;
}

static struct swapchain swapchain_of(const struct recording *recording, const struct object *object)
{
    return (struct swapchain){
        .frame_count = object->present_count,
        .surface = object->surface,
        .name = object_name(&recording->objects, object, NEVER),
        .life = {object->begin_ns, object->end_ns},
        .use = {object->begin_ns, object->begin_ns},
    };
}

/* Without a record of its creation, only the count tells that a handle was used again. */
static bool same_swapchain(const struct present *earlier, const struct present *later)
{
    return earlier->swapchain == later->swapchain && earlier->handle == later->handle &&
           earlier->frame < later->frame;
}

static int compare_swapchains(const void *a, const void *b)
{
    const struct swapchain *left = a, *right = b;

    return left->life.begin_ns != right->life.begin_ns
               ? COMPARE(left->life.begin_ns, right->life.begin_ns)
               : COMPARE((uintptr_t)left->presents, (uintptr_t)right->presents);
}

/* In the order of their creation. One that has no present in the capture may still have had frames,
 * while recording was off. */
static swapchain_list list_swapchains(const struct recording *recording,
                                      const present_list *presents)
{
    swapchain_list list = {0};
    struct map presented = {0};

    vec_foreach (present, presents) {
        const struct sb_call *call = &present->call->record;

        if (!list.count || !same_swapchain(present - 1, present)) {
            vec_push(&list, present->swapchain
                                ? swapchain_of(recording, present->swapchain)
                                : (struct swapchain){.life = {call->begin_ns, NEVER}});
            vec_last(&list)->presents = present;
            vec_last(&list)->use.begin_ns = call->begin_ns;
            map_put(&presented, (uintptr_t)present->swapchain, 0, true);
        }

        struct swapchain *swapchain = vec_last(&list);
        swapchain->present_count++;
        swapchain->frame_count = MAX(swapchain->frame_count, present->frame + 1);
        swapchain->use.end_ns = call->end_ns;
    }
    vec_foreach (object, &recording->objects.lives) {
        if (object->key.type == VK_OBJECT_TYPE_SWAPCHAIN_KHR && object->created &&
            object->present_count && !map_get(&presented, (uintptr_t)object, 0))
            vec_push(&list, swapchain_of(recording, object));
    }
    map_finish(&presented);
    vec_sort(&list, compare_swapchains);
    return list;
}

/* How surely one swapchain is the predecessor of another. */
enum kinship {
    KIN_NONE,
    KIN_POSSIBLE, /* it was not presented once the new one had been */
    KIN_REPLACED, /* nor once that was made, and it was destroyed */
    KIN_NAME,     /* they also have the same name, or none */
    KIN_SURFACE,
};

/* A program may remake its surface too, and older captures do not hold surfaces. So a swapchain
 * also continues one whose place it takes. A window that only rests keeps its swapchain. */
static enum kinship kinship_of(const struct swapchain *old, const struct swapchain *new)
{
    bool has_other_surface = old->surface && new->surface && old->surface != new->surface;
    bool has_other_name = old->name != new->name;
    bool were_side_by_side = old->use.end_ns > new->life.begin_ns;

    if (old->surface && old->surface == new->surface)
        return KIN_SURFACE;
    if (old->use.end_ns > new->use.begin_ns || (has_other_surface && has_other_name))
        return KIN_NONE;
    if (old->life.end_ns > new->use.end_ns)
        return has_other_surface || has_other_name || were_side_by_side ? KIN_NONE : KIN_POSSIBLE;
    return were_side_by_side ? KIN_POSSIBLE : has_other_name ? KIN_REPLACED : KIN_NAME;
}

/* One that was gone while the other still presented is a closed window's. Windows that are remade
 * together are taken to be remade in the order in which they were destroyed. */
static bool is_next_in_turn(const struct swapchain *one, const struct swapchain *other)
{
    if (one->life.end_ns <= other->use.end_ns)
        return false;
    return other->life.end_ns <= one->use.end_ns || one->life.end_ns < other->life.end_ns;
}

static struct window *continue_window(window_list *windows, const struct swapchain *swapchain)
{
    enum kinship best_kinship = KIN_NONE;
    struct window *best = NULL;

    vec_foreach (window, windows) {
        enum kinship kinship = kinship_of(window->swapchain, swapchain);
        if (kinship > best_kinship || (best && kinship == best_kinship &&
                                       is_next_in_turn(window->swapchain, best->swapchain))) {
            best_kinship = kinship;
            best = window;
        }
    }
    if (!best) {
        vec_push(windows, (struct window){.swapchain = swapchain});
        return vec_last(windows);
    }
    best->first_frame += best->swapchain->frame_count;
    best->swapchain = swapchain;
    return best;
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

/* Its slice has a `frame` argument for each swapchain, with the layer's count. */
static void renumber_call(struct timeline *timeline, const struct present *present, uint64_t number)
{
    char key[32] = "frame";

    if (present->ordinal)
        snprintf(key, sizeof(key), "frame_%u", present->ordinal);

    const struct arg *arg = timeline_find_arg(timeline, present->call->slice, key);
    if (arg)
        timeline->args.items[arg - timeline->args.items].value = number;
}

static bool follows_last(const struct recording *recording, const struct window *window,
                         const struct present *present, uint64_t number)
{
    if (!window->last || window->last_frame + 1 != number)
        return false;

    int64_t last_ns = window->last->call->record.end_ns, end_ns = present->call->record.end_ns;
    return last_ns <= end_ns &&
           (present->frame || !recording_lacks_frames(recording, last_ns, end_ns));
}

/* A window's first frame begins when its swapchain is made. A frame whose predecessor was lost has
 * no known beginning, so it covers only its present, and has no frame time. */
static void show_frame(struct recording *recording, struct window *window,
                       const struct present *present)
{
    struct timeline *timeline = recording->timeline;
    const struct sb_call *call = &present->call->record;
    struct slice slice = {call->begin_ns, call->end_ns, .track = window->frames};
    struct frame frame = {
        .present = present->call->slice,
        .thread = timeline_own_thread(timeline, recording->pid, call->tid),
        .number = window->first_frame + present->frame,
        .displayed_ns = present->display.time_ns,
        .is_discarded = present->display.source && !present->display.time_ns,
        .display_source = (uint8_t)present->display.source,
        .refresh_ns = present->display.refresh_ns,
    };

    frame.follows = follows_last(recording, window, present, frame.number);
    if (frame.follows)
        slice.begin_ns = window->last->call->record.end_ns;
    else if (!frame.number && present->swapchain)
        slice.begin_ns = present->swapchain->begin_ns;
    else
        slice.flags = SLICE_INFERRED;

    timeline_add_frame(timeline, slice, frame);
    if (frame.is_discarded)
        describe_value(recording, "discarded", 0, ARG_INT, 1);
    if (frame.displayed_ns)
        describe_value(recording, "displayed_ns", 0, ARG_INT, (uint64_t)frame.displayed_ns);
    if (present->swapchain)
        describe_text(recording, "present_mode", 0, present_mode_name(present->swapchain));
    if (frame.follows)
        counter_add(
            timeline_counter(timeline, window->times, FRAME_TIME_COUNTER, "ms", COUNTER_LEVEL),
            slice.begin_ns, (double)(slice.end_ns - slice.begin_ns) / 1e6);
    renumber_call(timeline, present, frame.number);
    window->last = present;
    window->last_frame = frame.number;
}

/* Whether each swapchain but the last was destroyed, and so has its count of frames, and passes its
 * window on whichever presents are known. */
static bool numbers_need_no_presents(const struct recording *recording)
{
    swapchain_list all = {0};
    bool holds = true;

    vec_foreach (object, &recording->objects.lives) {
        if (object->key.type == VK_OBJECT_TYPE_SWAPCHAIN_KHR)
            vec_push(&all, swapchain_of(recording, object));
    }
    vec_sort(&all, compare_swapchains);
    for (size_t i = 1; i < all.count; i++) {
        const struct swapchain *old = &all.items[i - 1], *new = old + 1;
        holds &= old->surface && old->life.end_ns != NEVER &&
                 (old->surface == new->surface || old->life.end_ns <= new->life.begin_ns);
    }
    vec_finish(&all);
    return holds && recording->state_lost_ns == NEVER;
}

void recording_show_frames(struct recording *recording)
{
    present_list presents = list_presents(recording);
    swapchain_list swapchains = list_swapchains(recording, &presents);
    window_list windows = {0};
    size_t shown_count = 0;

    vec_foreach (swapchain, &swapchains) {
        struct window *window = continue_window(&windows, swapchain);

        if (swapchain->present_count && !window->frames) {
            window->frames =
                add_track(recording, TRACK_FLAT, "Frames", swapchain->name, shown_count);
            window->times = add_track(recording, TRACK_COUNTER, "Frame time, ms", swapchain->name,
                                      shown_count++);
        }
        for (size_t i = 0; i < swapchain->present_count; i++)
            show_frame(recording, window, &swapchain->presents[i]);
    }
    if (recording->sifted.count && !numbers_need_no_presents(recording))
        recording->timeline->sieve.is_unsound = true;
    vec_finish(&windows);
    vec_finish(&swapchains);
    vec_finish(&presents);
}
