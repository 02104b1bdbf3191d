/* long_capture FOLDER SECONDS: writes the capture of a made-up busy game. It has 144 frames a
 * second, 20 submits a frame, 4,000 samples and 5,000 context switches a second, and a hitch every
 * 10 seconds. lavapipe could not play that in real time. */
#include <error.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan_core.h>

#include "common/sideband.h"
#include "formats/perf_format.h"

#define PID 1000
#define START_NS 1000000000000
#define FRAME_NS 6944444
#define HITCH_NS 50000000
#define HITCH_FRAMES 1440
#define SUBMITS 20
#define WORKERS 4
#define JOBS 4
#define SAMPLE_NS 1000000
#define DEPTH 20
#define CODE 0x400000

enum {
    SWAPCHAIN = 0x100,
    TIMELINE,
    DRAWN,
    COMMANDS = 0x200
};

static FILE *sideband, *perf;
static char records[1 << 16];
static size_t records_size;
static unsigned seed;

static void add(uint16_t type, const void *body, size_t size, const void *tail, size_t tail_size)
{
    struct sb_record head = {sizeof(head) + size + SB_ALIGN(tail_size), type, size};
    char *at = memset(records + records_size, 0, head.size);

    at = mempcpy(mempcpy(at, &head, sizeof(head)), body, size);
    memcpy(at, tail, tail_size);
    records_size += head.size;
}

#define ADD(type, name, tail, size, ...)                                                           \
    add(type, &(struct sb_##name){__VA_ARGS__}, sizeof(struct sb_##name), tail, size)

#define CALL(name, begin_ns, end_ns, ...)                                                          \
    ADD(SB_CALL, call, ((struct sb_operand[]){__VA_ARGS__}),                                       \
        sizeof((struct sb_operand[]){__VA_ARGS__}), begin_ns, end_ns, PID, 0, 1, SB_CALL_##name)

static void end_chunk(enum sb_stream stream, uint32_t sequence, int64_t now_ns)
{
    struct sb_chunk chunk = {SB_CHUNK_MAGIC, sizeof(chunk), stream, records_size, sequence, now_ns};

    fwrite(&chunk, sizeof(chunk), 1, sideband);
    fwrite(records, records_size, 1, sideband);
    records_size = 0;
}

static void begin_sideband(void)
{
    struct sb_header header = {SB_MAGIC, SB_VERSION, sizeof(header), .closed = 1};

    fwrite(&header, sizeof(header), 1, sideband);
    ADD(SB_PROCESS, process, "game", 5, START_NS, PID, 64);
    ADD(SB_DEVICE, device, "made up", 8, START_NS, 1, 1.0f);
    ADD(SB_QUEUE, queue, "", 0, 1, 1, 1, .capabilities = 1, .timestamp_bits = 64);
    ADD(SB_OBJECT, object, "", 0, START_NS, SWAPCHAIN, 0, 0, 1, VK_OBJECT_TYPE_SWAPCHAIN_KHR, 1);
    ADD(SB_OBJECT, object, "", 0, START_NS, DRAWN, 0, 0, 1, VK_OBJECT_TYPE_SEMAPHORE, 1);
    ADD(SB_OBJECT, object, "", 0, START_NS, TIMELINE, 0, 0, 1, VK_OBJECT_TYPE_SEMAPHORE, 1,
        SB_OBJECT_TIMELINE);
    end_chunk(SB_STATE, 0, START_NS);
}

/* The GPU's clock is the host's. The frame's work begins at `at_ns`. */
static void add_vulkan(uint64_t frame, int64_t at_ns, int64_t end_ns)
{
    ADD(SB_CLOCKS, clocks, "", 0, end_ns, end_ns, end_ns, end_ns);
    if (frame % 14 == 0)
        ADD(SB_CALIBRATION, calibration, "", 0, end_ns, end_ns - 100, end_ns + 100, .device = 1);
    for (uint64_t batch = frame * SUBMITS; batch < (frame + 1) * SUBMITS; batch++) {
        bool is_last = batch % SUBMITS == SUBMITS - 1;

        at_ns += 280000;
        CALL(QueueSubmit2, at_ns, at_ns + 20000, {SB_OP_BATCH, SB_TIMED, 1, 0, batch},
             {SB_OP_COMMAND_BUFFER, .handle = COMMANDS + batch % 64},
             {SB_OP_WAIT_SEMAPHORE, .handle = TIMELINE, .value = batch},
             {SB_OP_SIGNAL_SEMAPHORE, .handle = TIMELINE, .value = batch + 1},
             {is_last ? SB_OP_SIGNAL_SEMAPHORE : SB_OP_COMMAND_BUFFER, .handle = DRAWN});
        ADD(SB_BATCH_TIMES, batch_times, "", 0, batch, at_ns + 30000, at_ns + 250000, end_ns, 1, 0,
            1);
    }
    CALL(WaitSemaphores, at_ns + 30000, at_ns + 260000,
         {SB_OP_WAIT_SEMAPHORE, SB_SYNC_READY, 0, TIMELINE, (frame + 1) * SUBMITS});
    CALL(QueuePresentKHR, end_ns - 200000, end_ns, {SB_OP_QUEUE, 0, 1, 0, (frame + 1) * SUBMITS},
         {SB_OP_WAIT_SEMAPHORE, .handle = DRAWN}, {SB_OP_FRAME, 0, 0, SWAPCHAIN, frame});
    end_chunk(SB_EVENTS, frame, end_ns);
}

struct sample_id {
    uint32_t pid, tid;
    uint64_t time_ns, cpu;
};

static void add_perf(uint32_t type, uint16_t misc, const void *body, size_t size)
{
    fwrite(&(struct perf_event_header){type, misc, 8 + size}, 8, 1, perf);
    fwrite(body, size, 1, perf);
}

/* A few thousand stacks, the inner frames of which vary most. */
static void add_samples(uint32_t thread, int64_t begin_ns, int64_t end_ns, uint64_t job)
{
    struct {
        struct sample_id id;
        uint64_t count, chain[DEPTH + 1];
    } sample = {{PID, PID + thread, 0, thread}, DEPTH + 1, {PERF_CONTEXT_USER}};

    for (int64_t ns = (begin_ns / SAMPLE_NS + 1) * SAMPLE_NS; ns < end_ns; ns += SAMPLE_NS) {
        uint64_t path = rand_r(&seed) % 1024;
        for (uint64_t i = 0; i < DEPTH; i++)
            sample.chain[i + 1] = CODE + (job << 20 | i << 14 | (path >> i) << 4);
        sample.id.time_ns = ns;
        add_perf(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &sample, sizeof(sample));
    }
}

static void add_run(uint32_t thread, int64_t begin_ns, int64_t end_ns, uint64_t job)
{
    struct sample_id id = {PID, PID + thread, begin_ns, thread};

    add_perf(PERF_RECORD_SWITCH, 0, &id, sizeof(id));
    add_samples(thread, begin_ns, end_ns, job);
    id.time_ns = end_ns;
    add_perf(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, &id, sizeof(id));
}

static void add_threads(int64_t begin_ns, int64_t work_ns, int64_t end_ns)
{
    if (work_ns > begin_ns)
        add_run(0, begin_ns, work_ns - 1000, JOBS + 1);
    add_run(0, work_ns, work_ns + 5640000, JOBS);
    add_run(0, work_ns + 5855000, end_ns - 1000, JOBS);
    for (int64_t i = 0; i < WORKERS * JOBS; i++) {
        int64_t job_ns = work_ns + i % JOBS * 1700000 + rand_r(&seed) % 300000;
        add_run(1 + i / JOBS, job_ns, job_ns + 1316000, i % JOBS);
    }
    add_perf(PERF_USER_FINISHED_ROUND, 0, "", 0);
}

/* In the form of a pipe, which needs no sizes in advance. */
static void begin_perf(void)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_NS,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN,
        .sample_id_all = 1,
        .context_switch = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    struct {
        uint32_t pid, tid;
        uint64_t address, size, offset;
        char path[16];
        struct sample_id id;
    } mapping = {PID, PID, CODE, 1 << 24, 0, "/made-up/game", {PID, PID, START_NS}};

    fputs(PERF_FILE_MAGIC, perf);
    fwrite(&(uint64_t){PERF_PIPE_HEADER_SIZE}, 8, 1, perf);
    add_perf(PERF_USER_ATTR, 0, &attr, sizeof(attr));
    add_perf(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, &mapping, sizeof(mapping));
}

static FILE *create(const char *folder, const char *name)
{
    char path[4096];

    snprintf(path, sizeof(path), "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    if (!file)
        error(1, 0, "cannot make %s", path);
    return file;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        error(2, 0, "usage: long_capture FOLDER SECONDS");
    sideband = create(argv[1], "1000.qprof");
    perf = create(argv[1], PERF_FILE_NAME);
    begin_sideband();
    begin_perf();

    int64_t now_ns = START_NS;
    for (uint64_t frame = 0, count = 144 * strtoull(argv[2], NULL, 10); frame < count; frame++) {
        int64_t work_ns = now_ns + (frame % HITCH_FRAMES == HITCH_FRAMES / 2 ? HITCH_NS : 0);
        add_vulkan(frame, work_ns, work_ns + FRAME_NS);
        add_threads(now_ns, work_ns, work_ns + FRAME_NS);
        now_ns = work_ns + FRAME_NS;
    }
    if (fclose(sideband) || fclose(perf))
        error(1, 0, "cannot write the capture");
    return 0;
}
