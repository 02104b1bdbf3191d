#include "import/sideband/reader.h"

#include "formats/sideband_walk.h"
#include "import/sideband/recording.h"
#include "util/message.h"

static bool recognises(const struct input_file *file)
{
    return file->size >= strlen(SB_MAGIC) && !memcmp(file->bytes, SB_MAGIC, strlen(SB_MAGIC));
}

void recording_finish(struct recording *recording)
{
    vec_foreach (device, &recording->devices) {
        vec_finish(&device->pairs);
        gpu_clock_finish(&device->clock);
    }
    vec_foreach (queue, &recording->queues)
        vec_finish(&queue->batches);
    objects_finish(&recording->objects);
    map_finish(&recording->device_ids);
    map_finish(&recording->queue_ids);
    vec_finish(&recording->devices);
    vec_finish(&recording->queues);
    vec_finish(&recording->identifiers);
    map_finish(&recording->shader_sources);
    map_finish(&recording->pipeline_names);
    vec_finish(&recording->calls);
    vec_finish(&recording->unread_compiles);
    vec_finish(&recording->open_calls);
    vec_finish(&recording->parts);
    vec_finish(&recording->marks);
    vec_finish(&recording->queue_labels);
    vec_finish(&recording->heaps);
    vec_finish(&recording->displays);
    vec_finish(&recording->boundaries);
    vec_finish(&recording->gaps);
    vec_finish(&recording->loop_calls);
    map_finish(&recording->itt_names);
    vec_finish(&recording->itt_records);
    vec_finish(&recording->code);
    vec_foreach (copy, &recording->copies)
        free(*copy);
    vec_finish(&recording->copies);
    vec_finish(&recording->unread);
    vec_finish(&recording->sifted);
    vec_finish(&recording->holes);
    vec_finish(&recording->unrecorded);
    vec_finish(&recording->frame_holes);
    vec_finish(&recording->batches);
    vec_finish(&recording->signals);
    vec_finish(&recording->waits);
}

static void list_queues(const struct recording *recording)
{
    vec_foreach (queue, &recording->queues) {
        if (queue->track)
            vec_push(&recording->timeline->graphics.queues,
                     (struct gpu_queue){recording->process, queue->record.device, queue->track,
                                        queue->wait_track, queue->label_track});
    }
}

static void add_code(const struct recording *recording)
{
    size_t unreadable_count =
        itt_code_load(&recording->code, &recording->timeline->jit, recording->pid);

    if (unreadable_count)
        message("%s: %zu modules that were loaded through ITT are not ELF, so their code has no "
                "names",
                recording->file->path, unreadable_count);
}

static bool read_file(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct recording recording = {.timeline = timeline, .file = file};
    bool parsed = recording_parse(&recording);

    (void)options;
    if (parsed) {
        recording_show_losses(&recording);
        recording_find_last_watch(&recording);
        recording_match(&recording);
        recording_time_batches(&recording);
        recording_warn_of_clocks(&recording);
        recording_show_calls(&recording);
        recording_list_loop_calls(&recording);
        recording_show_frames(&recording);
        recording_show_boundaries(&recording);
        recording_show_batches(&recording);
        recording_show_labels(&recording);
        recording_show_edges(&recording);
        recording_show_counters(&recording);
        recording_show_itt(&recording);
        add_code(&recording);
        list_queues(&recording);
    }
    recording_finish(&recording);
    return parsed;
}

static int64_t first_chunk_ns(const struct input_file *file)
{
    struct cursor bytes = cursor_over(file->bytes, file->size), records;
    struct sb_header header;
    struct sb_chunk chunk;

    return next_header(&bytes, &header) && next_chunk(&bytes, &chunk, &records) ? chunk.written_ns
                                                                                : 0;
}

const struct reader sideband_reader = {
    .recognises = recognises,
    .read = read_file,
    .needs = INPUT_CONTAINER_IDS,
    .gives = INPUT_CLOCKS | INPUT_CALLS | INPUT_JIT_CODE | INPUT_THREADS | INPUT_WINE_IDS,
    .reads_excerpts = true,
    .header_size = sizeof(struct sb_header),
    .start_ns = first_chunk_ns,
};
