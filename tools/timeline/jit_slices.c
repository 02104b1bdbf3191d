#include "timeline/jit_slices.h"

/* A map says neither who loaded code nor when, so its entries go under the process. */
static track_id track_of(struct timeline *timeline, const struct jit_code *code)
{
    process_id process = timeline_process(timeline, code->pid);
    track_id parent = 0;

    if (code->tid)
        parent =
            timeline_thread_track(timeline, timeline_own_thread(timeline, code->pid, code->tid));
    return timeline_track(timeline, process, parent, TRACK_FLAT,
                          code->loaded_ns ? "JIT" : "JIT (first seen)");
}

static void add_slice(struct timeline *timeline, const struct jit_code *code, track_id track)
{
    const struct strtab *names = &timeline->jit.strings;
    int64_t time_ns = code->loaded_ns ? code->loaded_ns : code->first_seen_ns;
    struct slice slice = {
        .begin_ns = time_ns,
        .end_ns = time_ns,
        .track = track,
        .name = strtab_add(&timeline->strings, strtab_get(names, code->name)),
        .category = CATEGORY_JIT,
        .flags = code->loaded_ns ? 0 : SLICE_INFERRED,
    };

    timeline_add_slice(timeline, slice);
    timeline_add_arg(timeline, "address", ARG_HANDLE, code->address);
    timeline_add_arg(timeline, "size", ARG_UINT, code->size);
    timeline_add_text_arg(timeline, "tier", strtab_get(names, code->facts.tier));
}

void jit_slices_add(struct timeline *timeline)
{
    vec_foreach (code, &timeline->jit.codes) {
        if (code->loaded_ns || code->first_seen_ns)
            add_slice(timeline, code, track_of(timeline, code));
    }
}
