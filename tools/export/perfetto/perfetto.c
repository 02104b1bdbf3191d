#include "export/perfetto/perfetto.h"

#include "export/perfetto/samples.h"
#include "export/perfetto/schedule.h"
#include "export/perfetto/tracks.h"
#include "util/progress.h"

uint64_t perfetto_export(const struct timeline *timeline, FILE *out)
{
    struct perfetto_writer writer;

    perfetto_writer_init(&writer, timeline, out);
    perfetto_write_tracks(&writer);
    perfetto_write_samples(&writer);
    perfetto_write_schedule(&writer);

    uint64_t run_count = perfetto_write_sample_runs(&writer);
    perfetto_writer_finish(&writer);
    fflush(out);
    progress_end();
    return run_count + timeline->slices.count + timeline->profile.samples.count +
           timeline->schedule.states.count + timeline_count_readings(timeline);
}
