#include "export/perfetto/sample_runs.h"

#include "export/perfetto/event.h"
#include "export/perfetto/tracks.h"
#include "export/trace/lanes.h"
#include "util/alloc.h"

/* Of a run's packet, nested ones included. */
#define MAX_FIELDS 14

struct run_writer {
    struct perfetto_writer *writer;
    uint64_t category_iid, samples_iid, inferred_iid;
    uint32_t *name_iids; /* by string */
    struct map described;

    /* Several runs begin or end at each moment, so its field is encoded once. */
    int64_t time_ns;
    uint8_t time_field[16];
    size_t time_field_size;
};

/* A copy of bytes that were stored just now would wait for them, so a new time is encoded twice. */
PB_INLINE uint8_t *put_time(struct run_writer *self, uint8_t *out, int64_t time_ns)
{
    if (time_ns == self->time_ns && self->time_field_size) {
        memcpy(out, self->time_field, sizeof(self->time_field));
    } else {
        self->time_field_size =
            (size_t)(pb_put_uint(out, PACKET_TIMESTAMP, (uint64_t)time_ns) - out);
        self->time_ns = time_ns;
        pb_put_uint(self->time_field, PACKET_TIMESTAMP, (uint64_t)time_ns);
    }
    return out + self->time_field_size;
}

/* The name and the time, which vary, are side by side. That deflates sooner and better. */
PB_INLINE uint8_t *put_packet(struct run_writer *self, uint8_t *packet, uint64_t track,
                              const struct sample_run *run, bool at_end)
{
    uint8_t *event = pb_put_begin(packet, PACKET_TRACK_EVENT);
    uint8_t *out = pb_put_uint(event, EVENT_TYPE, at_end ? TYPE_END : TYPE_BEGIN);

    out = pb_put_uint(out, EVENT_TRACK, track);
    if (!at_end) {
        out = pb_put_uint(out, EVENT_CATEGORY_IID, self->category_iid);
        out = perfetto_put_annotation(out, self->samples_iid, ANNOTATION_UINT, run->sample_count);
        out = perfetto_put_annotation(out, self->inferred_iid, ANNOTATION_BOOL, true);
        out = pb_put_uint(out, EVENT_NAME_IID, self->name_iids[run->name]);
    }
    pb_put_end(event, out);
    return perfetto_put_emit(packet, put_time(self, out, at_end ? run->end_ns : run->begin_ns));
}

/* Writes what the runs' packets refer to, if it is new. */
static void introduce(struct run_writer *self, const struct sample_run *runs, size_t count,
                      uint32_t lane)
{
    struct perfetto_writer *writer = self->writer;

    if (lane && !map_get(&self->described, runs->track, lane)) {
        map_put(&self->described, runs->track, lane, 1);
        perfetto_describe_lane(writer, runs->track, lane);
    }
    for (const struct sample_run *run = runs; run < runs + count; run++) {
        if (!self->name_iids[run->name])
            self->name_iids[run->name] =
                (uint32_t)perfetto_writer_intern(writer, INTERNED_EVENT_NAMES, run->name,
                                                 strtab_get(&writer->timeline->strings, run->name));
    }
    if (writer->interned.count)
        perfetto_writer_emit(writer);
}

static void write_lane(struct run_writer *self, const struct sample_run *runs, size_t count,
                       bool at_end)
{
    uint32_t lane = runs->depth / LANE_MAX_DEPTH;
    uint64_t track = perfetto_track_uuid(self->writer->timeline, runs->track, lane);

    if (!at_end)
        introduce(self, runs, count, lane);

    uint8_t *out = perfetto_writer_room(self->writer, count * MAX_FIELDS);
    if (at_end) {
        for (size_t i = count; i-- > 0;)
            out = put_packet(self, out, track, &runs[i], true);
    } else {
        for (size_t i = 0; i < count; i++)
            out = put_packet(self, out, track, &runs[i], false);
    }
    perfetto_writer_commit(self->writer, out);
}

/* Lanes are tracks of their own, so their order does not matter. */
static void write_runs(void *user, const struct sample_run *runs, size_t count, bool at_end)
{
    for (size_t done = 0, part; done < count; done += part) {
        part = MIN(count - done, LANE_MAX_DEPTH - runs[done].depth % LANE_MAX_DEPTH);
        write_lane(user, runs + done, part, at_end);
    }
}

uint64_t perfetto_write_runs(struct perfetto_writer *writer, struct sample_runs *runs)
{
    struct run_writer self = {
        .writer = writer,
        .name_iids = xcalloc(writer->timeline->strings.strings.count + 1, sizeof(*self.name_iids)),
    };

    self.category_iid = perfetto_writer_intern(writer, INTERNED_CATEGORIES, CATEGORY_SAMPLE,
                                               category_name(CATEGORY_SAMPLE));
    self.samples_iid =
        perfetto_writer_intern(writer, INTERNED_ANNOTATION_NAMES, ID_SAMPLES, "samples");
    self.inferred_iid =
        perfetto_writer_intern(writer, INTERNED_ANNOTATION_NAMES, ID_INFERRED, "inferred");

    uint64_t count = sample_runs_visit(runs, write_runs, &self);
    map_finish(&self.described);
    free(self.name_iids);
    return count;
}
