#include "export/perfetto/perfetto.h"

#include "export/perfetto/samples.h"
#include "export/perfetto/schedule.h"
#include "export/perfetto/tracks.h"
#include "util/progress.h"
#include "util/work_queue.h"

#define BATCH_EDGES 8192

struct run_edge {
    struct sample_run run;
    bool at_end;
};

struct encoder {
    struct work_queue work_queue;
    VEC(struct run_edge) batches[WORK_QUEUE_SLOTS];

    /* The rest is the other thread's. */
    struct perfetto_writer *writer;
    bool has_begun;
};

static void encode_batch(void *user, size_t slot)
{
    struct encoder *encoder = user;
    /* Copied, since the caller's thread writes beside them. */
    struct perfetto_writer *writer = encoder->writer;
    __auto_type batch = encoder->batches[slot];

    if (!encoder->has_begun) {
        encoder->has_begun = true;
        perfetto_write_samples(writer);
        perfetto_write_schedule(writer);
    }
    vec_foreach (edge, &batch)
        perfetto_write_sample_run(writer, &edge->run, edge->at_end);
}

static void queue_edge(void *user, const struct sample_run *run, bool at_end)
{
    struct encoder *encoder = user;
    __auto_type batch = &encoder->batches[work_queue_slot(&encoder->work_queue)];

    vec_push(batch, (struct run_edge){*run, at_end});
    if (batch->count == BATCH_EDGES) {
        work_queue_send(&encoder->work_queue);
        encoder->batches[work_queue_slot(&encoder->work_queue)].count = 0;
    }
}

/* A second thread writes the samples, the schedule and then the runs of samples, while this one
 * works out the runs. Returns how many there were. */
static uint64_t write_profile(struct perfetto_writer *writer)
{
    const struct timeline *timeline = writer->timeline;
    struct encoder encoder = {.writer = writer};

    work_queue_init(&encoder.work_queue, encode_batch, &encoder);
    /* An empty batch starts it on the samples. */
    work_queue_send(&encoder.work_queue);

    uint64_t count = sample_runs_visit(timeline, queue_edge, &encoder);
    work_queue_flush(&encoder.work_queue);
    work_queue_finish(&encoder.work_queue);
    for (size_t i = 0; i < WORK_QUEUE_SLOTS; i++)
        vec_finish(&encoder.batches[i]);
    return count;
}

uint64_t perfetto_export(const struct timeline *timeline, FILE *out)
{
    struct perfetto_writer writer;

    perfetto_writer_init(&writer, timeline, out);
    perfetto_write_tracks(&writer);

    uint64_t run_count = write_profile(&writer);
    perfetto_writer_finish(&writer);
    fflush(out);
    progress_end();
    return run_count + timeline->slices.count + timeline->profile.samples.count +
           timeline->schedule.states.count + timeline_count_readings(timeline);
}
