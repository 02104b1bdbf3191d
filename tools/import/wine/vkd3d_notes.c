#include "import/wine/vkd3d_notes.h"

#include "import/wine/scan.h"
#include "util/alloc.h"

/* Of a fence's higher values, for a wait whose own value is never signalled. */
#define MOST_VALUES_TRIED 4

/* The first that fits counts. Each text is how the event's begins. */
static const struct {
    const char *pid, *tid, *name;
    enum vkd3d_kind kind;
} forms[] = {
    {"IDXGISwapChain::Present()", "", "", VKD3D_PRESENT},
    {"ID3DLowLatencyDevice::LatencySleep()", "", "", VKD3D_LATENCY_SLEEP},
    {"pso", "", "", VKD3D_PSO},
    {"cpu signal", "", "SIGNAL ", VKD3D_CPU_SIGNAL},
    {"", "regions", "CALLBACK", VKD3D_CALLBACK},
    {"", "regions", "", VKD3D_REGION},
    {"", "family ", "PRESENT ", VKD3D_BLIT},
    {"", "family ", "SIGNAL ", VKD3D_SIGNAL},
    {"", "family ", "WAIT ", VKD3D_WAIT},
    {"", "family ", "", VKD3D_SUBMIT},
    {"", "", "event: ", VKD3D_EVENT},
};

static bool begins_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool is_signal(const struct vkd3d_note *note)
{
    return note->kind == VKD3D_SIGNAL || note->kind == VKD3D_CPU_SIGNAL;
}

static bool is_waiter(const struct vkd3d_note *note)
{
    return note->kind == VKD3D_WAIT || note->kind == VKD3D_EVENT;
}

/* "SIGNAL FENCE VALUE", "WAIT FENCE VALUE" or "event: HANDLE, fence: FENCE, value VALUE" */
static void read_fence(struct vkd3d_note *note, const char *name)
{
    struct cursor text = cursor_over(name, strlen(name));
    bool is_event = note->kind == VKD3D_EVENT;

    scan_until(&text, is_event ? ',' : ' ');
    scan_text(&text, is_event ? " fence: " : "");
    uint64_t fence = scan_hex(&text);
    scan_text(&text, is_event ? ", value " : " ");
    note->value = scan_digits(&text, 10, 20);
    note->fence = text.failed ? 0 : fence;
}

void vkd3d_notes_add(vkd3d_note_list *notes, const struct vkd3d_event *event, slice_id slice)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        struct vkd3d_note note = {.kind = forms[i].kind, .slice = slice};
        if (!begins_with(event->pid, forms[i].pid) || !begins_with(event->tid, forms[i].tid) ||
            !begins_with(event->name, forms[i].name))
            continue;

        if (is_signal(&note) || is_waiter(&note))
            read_fence(&note, event->name);
        vec_push(notes, note);
        return;
    }
}

static int compare_times(const void *a, const void *b)
{
    const struct vkd3d_note *left = a, *right = b;

    return left->begin_ns != right->begin_ns ? COMPARE(left->begin_ns, right->begin_ns)
                                             : COMPARE(left->slice, right->slice);
}

typedef VEC(const struct vkd3d_note *) signal_list;

static int compare_to(const struct vkd3d_note *signal, uint64_t fence, uint64_t value,
                      int64_t time_ns)
{
    if (signal->fence != fence)
        return COMPARE(signal->fence, fence);
    return signal->value != value ? COMPARE(signal->value, value)
                                  : COMPARE(signal->begin_ns, time_ns);
}

static int compare_signals(const void *a, const void *b)
{
    const struct vkd3d_note *const *left = a, *const *right = b;

    return compare_to(*left, (*right)->fence, (*right)->value, (*right)->begin_ns);
}

/* The lowest value that is enough. A fence can be wound back, so of several the latest counts. */
static const struct vkd3d_note *find_signal(const signal_list *signals,
                                            const struct vkd3d_note *waiter)
{
    size_t first, end;

    vec_partition(first, signals, signal,
                  compare_to(*signal, waiter->fence, waiter->value, -1) < 0);
    for (int i = 0; i < MOST_VALUES_TRIED && first < signals->count &&
                    signals->items[first]->fence == waiter->fence;
         i++) {
        uint64_t value = signals->items[first]->value;

        vec_partition(end, signals, signal,
                      compare_to(*signal, waiter->fence, value, waiter->end_ns) <= 0);
        if (end > first)
            return signals->items[end - 1];
        vec_partition(first, signals, signal,
                      compare_to(*signal, waiter->fence, value, INT64_MAX) <= 0);
    }
    return NULL;
}

void vkd3d_notes_join(vkd3d_note_list *notes, struct timeline *timeline)
{
    signal_list signals = {0};

    vec_foreach (note, notes) {
        note->begin_ns = timeline->slices.items[note->slice].begin_ns;
        note->end_ns = timeline->slices.items[note->slice].end_ns;
    }
    vec_sort(notes, compare_times);
    vec_foreach (note, notes) {
        if (is_signal(note) && note->fence)
            vec_push(&signals, note);
    }
    vec_sort(&signals, compare_signals);
    vec_foreach (note, notes) {
        note->signal = is_waiter(note) ? find_signal(&signals, note) : NULL;
        if (note->signal)
            timeline_add_edge(timeline,
                              (struct edge){note->signal->slice, note->slice, .kind = EDGE_WAKE});
    }
    vec_finish(&signals);
}
