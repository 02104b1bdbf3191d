#include "record/notes/notes_writer.h"

#include "record/capture/rewrites.h"
#include "util/progress.h"
#include "util/time.h"

#define CLOCK_ATTEMPTS 4

static void emit(struct notes_writer *notes, enum note_type type)
{
    struct note_header header = {type, (uint32_t)notes->fields.count};

    folder_file_write(&notes->file, &header, sizeof(header));
    folder_file_write(&notes->file, notes->fields.items, notes->fields.count);
    notes->size += sizeof(header) + notes->fields.count;
    notes->fields.count = 0;
}

void notes_writer_init(struct notes_writer *notes, const struct folder *folder)
{
    struct notes_header header = {.version = NOTES_VERSION};

    memcpy(header.magic, NOTES_MAGIC, sizeof(header.magic));
    *notes = (struct notes_writer){0};
    folder_file_init(&notes->file, folder, NOTES_FILE_NAME);
    notes->file.outlasts_failures = true;
    folder_file_write(&notes->file, &header, sizeof(header));
}

static void put_build_id(struct notes_writer *notes, const struct build_id *id)
{
    vec_push(&notes->fields, id->size);
    bytes_put(&notes->fields, id->bytes, sizeof(id->bytes));
}

static uint32_t module_number(struct notes_writer *notes, const struct module *module)
{
    if (module && !map_get(&notes->module_numbers, module->id, 0)) {
        const struct stat *status = module->build_id.size ? NULL : mapped_file_status(module);
        bytes_u64(&notes->fields, module->key.inode);
        bytes_u64(&notes->fields, module->key.generation);
        put_build_id(notes, &module->key.build_id);
        put_build_id(notes, &module->build_id);
        bytes_string(&notes->fields, module->key.path);
        bytes_u32(&notes->fields, module->image_size);
        bytes_u32(&notes->fields, (uint32_t)notes->module_numbers.count + 1);
        bytes_u64(&notes->fields, status ? (uint64_t)status->st_size : 0);
        bytes_u64(&notes->fields, status ? (uint64_t)file_time_ns(status->st_mtim) : 0);
        emit(notes, NOTE_MODULE);
        map_put(&notes->module_numbers, module->id, 0, (uint32_t)notes->module_numbers.count + 1);
    }
    return module ? map_get(&notes->module_numbers, module->id, 0) : 0;
}

static uint32_t address_number(struct notes_writer *notes, struct code_address address)
{
    uint32_t number = map_get(&notes->address_numbers, address.offset, address.module->id);

    if (!number) {
        /* Even if it gets no name, readers must know which file is not to name it. */
        if (mapped_file_status(address.module))
            module_number(notes, address.module);
        vec_push(&notes->addresses, (struct noted_address){.address = address});
        number = (uint32_t)notes->addresses.count;
        map_put(&notes->address_numbers, address.offset, address.module->id, number);
    }
    return number;
}

void notes_need_name(struct notes_writer *notes, struct code_address address)
{
    address_number(notes, address);
}

void notes_need_leaf(struct notes_writer *notes, struct code_address address)
{
    uint32_t number = address_number(notes, address);
    struct noted_address *noted = &notes->addresses.items[number - 1];

    if (!noted->was_leaf) {
        noted->was_leaf = true;
        noted->is_spin =
            spin_is_in_module(&notes->spins, &notes->names.modules, address.module, address.offset);
    }
}

static void write_new_strings(struct notes_writer *notes)
{
    const struct strtab *strings = &notes->names.strings;

    while (notes->strings_written < strings->strings.count) {
        bytes_string(&notes->fields, strtab_get(strings, ++notes->strings_written));
        bytes_u32(&notes->fields, notes->strings_written);
        emit(notes, NOTE_STRING);
    }
}

static void write_location(struct notes_writer *notes, const struct noted_address *noted,
                           struct location location)
{
    if (!location.has_address && !location.frame_count)
        return;
    uint32_t module = module_number(notes, noted->address.module);
    write_new_strings(notes);

    bytes_u32(&notes->fields, module);
    bytes_u64(&notes->fields, noted->address.offset);
    vec_push(&notes->fields, location.has_address);
    bytes_u64(&notes->fields, location.address);
    bytes_u64(&notes->fields, location.function_start);
    bytes_u32(&notes->fields, location.frame_count);
    for (uint32_t i = 0; i < location.frame_count; i++) {
        const struct source_frame *frame = &notes->names.frames.items[location.first_frame + i];
        bytes_u32(&notes->fields, frame->function);
        bytes_u32(&notes->fields, frame->file);
        bytes_u32(&notes->fields, frame->line);
    }
    vec_push(&notes->fields, noted->is_spin);
    emit(notes, NOTE_LOCATION);
}

void notes_add_early_name(struct notes_writer *notes, size_t index, struct location location,
                          const char *function)
{
    struct noted_address *noted = &notes->addresses.items[index];

    noted->has_early_name = location.has_address || function;
    location.first_frame = (uint32_t)notes->names.frames.count;
    location.frame_count = function ? 1 : 0;
    if (function) {
        noted->early_function = strtab_add(&notes->names.strings, function);
        vec_push(&notes->names.frames, (struct source_frame){.function = noted->early_function});
    }
    write_location(notes, noted, location);
}

/* The file may have been written over since the early name was read. */
static void write_final_name(struct notes_writer *notes, const struct noted_address *noted)
{
    struct location location =
        names_find(&notes->names, noted->address.module, noted->address.offset);
    const struct source_frame *frame =
        location.frame_count ? &notes->names.frames.items[location.first_frame] : NULL;

    if (!noted->has_early_name || noted->is_spin ||
        (frame &&
         (frame->file || location.frame_count > 1 || frame->function != noted->early_function)))
        write_location(notes, noted, location);
}

void notes_writer_finish(struct notes_writer *notes)
{
    folder_file_flush(&notes->file);
    progress_step(notes->addresses.count, "naming the code");
    for (size_t i = 0; i < notes->addresses.count; i++) {
        progress_set(i);
        write_final_name(notes, &notes->addresses.items[i]);
    }
    progress_end();
    emit(notes, NOTE_END);
    folder_file_finish(&notes->file);

    vec_finish(&notes->fields);
    vec_finish(&notes->addresses);
    map_finish(&notes->address_numbers);
    map_finish(&notes->module_numbers);
    map_finish(&notes->caller_numbers);
    spin_finder_finish(&notes->spins);
    names_finish(&notes->names);
}

void notes_add_fact(struct notes_writer *notes, const char *key, const char *value)
{
    bytes_u64(&notes->fields, (uint64_t)time_now_ns(CLOCK_MONOTONIC));
    bytes_string(&notes->fields, key);
    bytes_string(&notes->fields, value);
    emit(notes, NOTE_FACT);
}

/* The thread can be preempted between two clocks, so the quickest of a few readings is kept. */
struct noted_clocks notes_read_clocks(void)
{
    struct noted_clocks best = {0};
    int64_t best_span_ns = INT64_MAX;

    for (int i = 0; i < CLOCK_ATTEMPTS; i++) {
        int64_t reading[4] = {time_now_ns(CLOCK_MONOTONIC)};
        reading[1] = time_now_ns(CLOCK_MONOTONIC_RAW);
        reading[2] = time_now_ns(CLOCK_BOOTTIME);
        reading[3] = time_now_ns(CLOCK_REALTIME);

        int64_t span_ns = time_now_ns(CLOCK_MONOTONIC) - reading[0];
        if (span_ns < best_span_ns) {
            best_span_ns = span_ns;
            reading[0] += span_ns / 2;
            memcpy(best.ns, reading, sizeof(reading));
        }
    }
    return best;
}

void notes_add_clocks(struct notes_writer *notes, struct noted_clocks clocks)
{
    bytes_put(&notes->fields, clocks.ns, sizeof(clocks.ns));
    emit(notes, NOTE_CLOCKS);
}

void notes_add_omission(struct notes_writer *notes, int64_t begin_ns, int64_t end_ns,
                        enum noted_omission reason, bool is_first, uint64_t count)
{
    bytes_u64(&notes->fields, (uint64_t)begin_ns);
    bytes_u64(&notes->fields, (uint64_t)end_ns);
    vec_push(&notes->fields, (uint8_t)reason);
    vec_push(&notes->fields, is_first);
    bytes_u64(&notes->fields, count);
    emit(notes, NOTE_OMISSION);
}

/* An address with no module is the root of a cut stack. */
static uint32_t caller_number(struct notes_writer *notes, uint32_t caller,
                              struct code_address address)
{
    uint32_t key = address.module ? address_number(notes, address) : 0;

    if (!map_get(&notes->caller_numbers, caller, key)) {
        uint32_t module = module_number(notes, address.module);
        bytes_u32(&notes->fields, caller);
        bytes_u32(&notes->fields, module);
        bytes_u64(&notes->fields, address.offset);
        bytes_u32(&notes->fields, (uint32_t)notes->caller_numbers.count + 1);
        emit(notes, NOTE_CALLER);
        map_put(&notes->caller_numbers, caller, key, (uint32_t)notes->caller_numbers.count + 1);
    }
    return map_get(&notes->caller_numbers, caller, key);
}

static void put_thread(struct notes_writer *notes, struct noted_thread thread)
{
    bytes_u32(&notes->fields, (uint32_t)thread.pid);
    bytes_u32(&notes->fields, (uint32_t)thread.tid);
}

struct noted_sleep notes_describe_sleep(struct notes_writer *notes, int64_t time_ns,
                                        const struct sleep_reading *reading)
{
    struct noted_sleep sleep = {.time_ns = time_ns, .cause = reading->reason.cause};

    sleep.is_untimed = reading->reason.is_untimed;
    sleep.object = reading->reason.object;
    sleep.owner = reading->reason.owner;
    sleep.call = strtab_add(&notes->names.strings, reading->reason.call);
    sleep.file = strtab_add(&notes->names.strings, reading->reason.file);
    sleep.caller = reading->is_cut ? caller_number(notes, 0, (struct code_address){0}) : 0;
    for (size_t i = reading->addresses.count; i-- > 0;)
        sleep.caller = caller_number(notes, sleep.caller, reading->addresses.items[i]);
    return sleep;
}

void notes_add_sleep(struct notes_writer *notes, struct noted_thread thread,
                     const struct noted_sleep *sleep)
{
    write_new_strings(notes);
    bytes_u64(&notes->fields, (uint64_t)sleep->time_ns);
    put_thread(notes, thread);
    bytes_u32(&notes->fields, sleep->caller);
    vec_push(&notes->fields, (uint8_t)sleep->cause);
    bytes_u32(&notes->fields, sleep->call);
    bytes_u32(&notes->fields, sleep->file);
    vec_push(&notes->fields, (uint8_t)sleep->is_untimed);
    bytes_u64(&notes->fields, sleep->object);
    bytes_u32(&notes->fields, (uint32_t)sleep->owner);
    emit(notes, NOTE_SLEEP);
}

void notes_add_wake(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                    struct noted_thread waker)
{
    bytes_u64(&notes->fields, (uint64_t)time_ns);
    put_thread(notes, thread);
    put_thread(notes, waker);
    emit(notes, NOTE_WAKE);
}

static void put_reading(struct notes_writer *notes, struct noted_thread owner,
                        struct noted_reading reading)
{
    bytes_u64(&notes->fields, (uint64_t)reading.time_ns);
    put_thread(notes, owner);
    bytes_u32(&notes->fields, reading.counter);
    bytes_u64(&notes->fields, reading.value);
}

void notes_add_counter(struct notes_writer *notes, struct noted_thread owner,
                       struct noted_reading reading)
{
    put_reading(notes, owner, reading);
    emit(notes, NOTE_COUNTER);
}

void notes_add_growth(struct notes_writer *notes, struct noted_thread owner,
                      struct noted_reading reading, int64_t since_ns, const char *program)
{
    put_reading(notes, owner, reading);
    bytes_u64(&notes->fields, (uint64_t)since_ns);
    bytes_string(&notes->fields, program);
    emit(notes, NOTE_GROWTH);
}

void notes_add_lost_wakes(struct notes_writer *notes, int64_t time_ns, uint64_t count)
{
    bytes_u64(&notes->fields, (uint64_t)time_ns);
    bytes_u64(&notes->fields, count);
    emit(notes, NOTE_WAKES_LOST);
}

void notes_add_inner_id(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                        uint64_t namespace, int32_t inner_tid)
{
    bytes_u64(&notes->fields, (uint64_t)time_ns);
    put_thread(notes, thread);
    bytes_u64(&notes->fields, namespace);
    bytes_u32(&notes->fields, (uint32_t)inner_tid);
    emit(notes, NOTE_INNER_ID);
}

void notes_add_wine_ids(struct notes_writer *notes, int64_t time_ns, struct noted_thread thread,
                        struct noted_thread in_wine, const char *program)
{
    bytes_u64(&notes->fields, (uint64_t)time_ns);
    put_thread(notes, thread);
    put_thread(notes, in_wine);
    bytes_string(&notes->fields, program);
    emit(notes, NOTE_WINE_IDS);
}
