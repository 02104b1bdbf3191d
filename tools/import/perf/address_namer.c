#include "import/perf/address_namer.h"

/* Fewer are not worth waking the thread for. */
#define MIN_BATCH_PLACES 64

static void name_batch(void *user, size_t slot)
{
    struct place_namer *namer = user;
    named_places *batch = &namer->batches[slot];

    vec_foreach (place, batch) {
        place->location = names_find(namer->names, place->module, place->offset);
        vec_push(&namer->named, *place);
    }
    batch->count = 0;
}

void place_namer_init(struct place_namer *namer, struct names *names)
{
    *namer = (struct place_namer){.names = names};
    work_queue_init(&namer->work_queue, name_batch, namer);
}

named_places place_namer_finish(struct place_namer *namer)
{
    work_queue_flush(&namer->work_queue);
    work_queue_finish(&namer->work_queue);
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        vec_finish(&namer->batches[i]);
    map_finish(&namer->twins);
    map_finish(&namer->numbers);
    return namer->named;
}

/* Naming uses the modules that it is given, and never the list that this adds to. */
static struct module *twin_of(struct place_namer *namer, const struct module *module)
{
    struct modules *modules = &namer->names->modules;
    uint32_t id = map_get(&namer->twins, module->id, 0);

    if (!id)
        map_put(&namer->twins, module->id, 0, id = modules_add_twin(modules, module)->id);
    return modules->all.items[id - 1];
}

uint32_t place_namer_add(struct place_namer *namer, const struct code_place *place)
{
    uint32_t number = map_get(&namer->numbers, place->offset, place->module->id);
    named_places *batch = &namer->batches[work_queue_slot(&namer->work_queue)];

    if (number)
        return number;
    number = (uint32_t)namer->numbers.count + 1;
    map_put(&namer->numbers, place->offset, place->module->id, number);
    vec_push(batch, (struct named_place){.module = twin_of(namer, place->module),
                                         .offset = place->offset});
    if (batch->count % MIN_BATCH_PLACES == 0 && work_queue_has_room(&namer->work_queue))
        work_queue_send(&namer->work_queue);
    return number;
}
