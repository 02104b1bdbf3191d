#include "export/perfetto/perfetto.h"

#include "export/perfetto/samples.h"
#include "export/perfetto/schedule.h"
#include "export/perfetto/tracks.h"
#include "util/progress.h"
#include "util/task.h"

#define MAIN_SEQUENCE 1
/* A fixed number, so that a trace is the same on any machine. */
#define RUN_PARTS 2

/* The runs of samples are most of a trace's bytes. Each part of them is a sequence, which one
 * thread encodes and compresses. */
struct run_part {
    const struct sample_runs *runs;
    unsigned number;
    byte_buffer packed;
    struct task task;
};

struct run_writer {
    const struct timeline *timeline;
    struct sample_runs runs;
    struct run_part parts[RUN_PARTS];
};

static void write_run(void *writer, const struct sample_run *run, bool at_end)
{
    perfetto_write_sample_run(writer, run, at_end);
}

static void *write_part(void *argument)
{
    struct run_part *part = argument;
    struct perfetto_writer writer;

    perfetto_writer_init(&writer, part->runs->timeline, MAIN_SEQUENCE + 1 + part->number,
                         perfetto_packer_create_in_memory(&part->packed));
    sample_runs_visit(part->runs, part->number, RUN_PARTS, write_run, &writer);
    perfetto_writer_finish(&writer);
    return NULL;
}

static void *write_parts(void *argument)
{
    struct run_writer *writer = argument;

    sample_runs_init(&writer->runs, writer->timeline);
    for (unsigned i = 0; writer->runs.count && i < RUN_PARTS; i++) {
        writer->parts[i] = (struct run_part){.runs = &writer->runs, .number = i};
        writer->parts[i].task = task_start(write_part, &writer->parts[i]);
    }
    for (unsigned i = 0; i < RUN_PARTS; i++)
        task_wait(&writer->parts[i].task);
    sample_runs_finish(&writer->runs);
    return NULL;
}

uint64_t perfetto_export(const struct timeline *timeline, FILE *out)
{
    struct run_writer run_writer = {.timeline = timeline};
    struct task task = task_start(write_parts, &run_writer);
    struct perfetto_writer writer;

    perfetto_writer_init(&writer, timeline, MAIN_SEQUENCE, perfetto_packer_create(out));
    perfetto_write_tracks(&writer);
    progress_step(0, "writing sampled stacks");
    perfetto_write_samples(&writer);
    perfetto_write_schedule(&writer);
    perfetto_writer_finish(&writer);

    task_wait(&task);
    for (struct run_part *part = run_writer.parts; part < run_writer.parts + RUN_PARTS; part++) {
        if (part->packed.count)
            fwrite(part->packed.items, 1, part->packed.count, out);
        vec_finish(&part->packed);
    }
    fflush(out);
    progress_end();
    return run_writer.runs.count + timeline->slices.count + timeline->profile.samples.count +
           timeline->schedule.states.count + timeline_count_readings(timeline);
}
