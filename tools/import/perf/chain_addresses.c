#include "import/perf/chain_addresses.h"

#include "util/alloc.h"

void chain_spots_init(struct chain_spots *spots, struct names *names, struct perf_tasks *tasks,
                      struct perf_jit *jit)
{
    *spots = (struct chain_spots){.tasks = tasks, .jit = jit};
    place_namer_init(&spots->namer, names);
    vec_push(&spots->all, (struct chain_spot){0});
}

static void count_samples(struct jit *jit, const struct chain_spot *spot)
{
    struct jit_found found = {.code = spot->code, .offset = spot->code_offset};

    if (spot->samples)
        jit_count_samples(jit, &found, spot->samples, true, false);
    if (spot->recurring_samples)
        jit_count_samples(jit, &found, spot->recurring_samples, true, true);
    if (spot->callees_samples)
        jit_count_samples(jit, &found, spot->callees_samples, false, false);
}

uint32_t *chain_spots_finish(struct chain_spots *spots, struct stack_builder *builder)
{
    named_places places = place_namer_finish(&spots->namer);
    uint32_t *place_frames = xcalloc(places.count + 1, sizeof(*place_frames));
    uint32_t *frames = xcalloc(spots->all.count, sizeof(*frames));

    for (size_t i = 0; i < places.count; i++)
        place_frames[i + 1] =
            stack_builder_add_location(builder, places.items[i].module, &places.items[i].location);
    vec_foreach (spot, &spots->all) {
        frames[spot - spots->all.items] =
            spot->code ? stack_builder_add_frame(builder, spot->frame) : place_frames[spot->place];
        count_samples(&builder->timeline->jit, spot);
    }
    free(place_frames);
    vec_finish(&places);
    vec_finish(&spots->all);
    map_finish(&spots->ids);
    return frames;
}

uint64_t chain_spots_begin(struct chain_spots *spots, const struct perf_record *record)
{
    perf_jit_begin_stack(spots->jit, record);
    if (spots->jit_changes != spots->jit->changes)
        map_finish(&spots->ids);
    spots->jit_changes = spots->jit->changes;
    return spots->jit_changes + spots->tasks->changes;
}

static uint32_t add_spot(struct chain_spots *spots, struct chain_entry entry,
                         const struct code_place *place)
{
    uint32_t id = (uint32_t)spots->all.count;
    struct jit_found found;

    if (perf_jit_seek_map(spots->jit, place))
        return 0;

    stack_frame_id frame = perf_jit_frame(spots->jit, place, &found);
    struct chain_spot spot = {
        .from_ns = found.from_ns,
        .until_ns = found.until_ns,
        .context = entry.context,
        .mapping_changes = (uint32_t)spots->tasks->changes,
        .code = found.code,
        .module_id = place->module->id,
        .offset = place->offset,
        .frame = frame,
        .code_offset = found.offset,
    };
    if (!found.code)
        spot.place = place_namer_add(&spots->namer, place);
    vec_push(&spots->all, spot);
    map_put(&spots->ids, entry.address, (uint32_t)spots->jit->pid, id);
    return id;
}

/* Spot 0 is of no time, and so is never the one. */
static bool is_current(const struct chain_spot *spot, struct chain_entry entry, int64_t time_ns)
{
    return spot->context == entry.context && spot->from_ns <= time_ns && time_ns < spot->until_ns;
}

uint32_t chain_spots_find(struct chain_spots *spots, struct chain_entry entry, uint32_t guess)
{
    const struct perf_jit *jit = spots->jit;
    struct chain_spot *spot = &spots->all.items[guess];

    if (is_current(spot, entry, jit->time_ns) &&
        spot->mapping_changes == (uint32_t)spots->tasks->changes)
        return guess;

    /* In a recursion, the address may have got its spot since the guess. */
    uint32_t id = map_get(&spots->ids, entry.address, (uint32_t)jit->pid);
    struct code_place place =
        perf_chain_place(spots->tasks, perf_tasks_space(spots->tasks, jit->pid), entry);
    spot = &spots->all.items[id];
    if (!is_current(spot, entry, jit->time_ns) || spot->module_id != place.module->id ||
        spot->offset != place.offset)
        return add_spot(spots, entry, &place);
    spot->mapping_changes = (uint32_t)spots->tasks->changes;
    return id;
}
