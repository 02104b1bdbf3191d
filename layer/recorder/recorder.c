#include "recorder/recorder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "recorder/worker.h"
#include "recorder/writer.h"

/* How long a slow disk may hold up the game's last vkDestroyDevice(), and its exit. */
#define RELEASE_PATIENCE_NS (100 * NS_PER_MS)
#define EXIT_PATIENCE_NS NS_PER_S

#define FLOOD_TICK_NS (5 * NS_PER_MS)
#define STATE_RING_SIZE (1u << 20)

static const struct {
    uint16_t body_size;
    enum sb_stream stream;
} record_types[] = {
#define X(number, type, body, stream) [number] = {sizeof(struct sb_##body), stream},
    SB_RECORDS(X)
#undef X
};

static int64_t tick(bool last);

static struct writer writer;
static struct worker worker = WORKER_INIT("qprof-writer", tick);
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started;
static void (*client_before_flush)(bool last);

static void describe_process(void)
{
    struct sb_process process = {now_ns(), getpid(), sizeof(void *) * 8, 0};
    struct statx pids;

    if (!statx(AT_FDCWD, "/proc/self/ns/pid", 0, STATX_INO, &pids))
        process.pid_namespace = pids.stx_ino;
    capture_file_read_process_name(&writer.file);
    recorder_write(SB_PROCESS, &process, (const char *[]){writer.file.process_name, QPROF_VERSION},
                   2);
    writer.described = true;
}

static int64_t tick(bool last)
{
    if (!writer.described)
        describe_process();
    client_before_flush(last);
    return writer_flush(&writer, last) ? FLOOD_TICK_NS : WORKER_TICK_NS;
}

static void reset_in_child(void)
{
    if (started)
        writer_reset_in_child(&writer);
    started = false;
    start_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    worker_reset_in_child(&worker);
}

static __attribute__((constructor)) void on_load(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

/* Runs after the game's exit handlers, which may still make calls worth recording. */
static __attribute__((destructor)) void on_unload(void)
{
    worker_stop(&worker, EXIT_PATIENCE_NS);
}

bool recorder_hold(const struct recorder_client *client)
{
    pthread_mutex_lock(&start_mutex);
    if (!started) {
        const struct settings *settings = client->settings;
        client_before_flush = client->before_flush;
        started = writer_init(&writer, settings,
                              client->has_large_state ? settings->ring_size : STATE_RING_SIZE);
    }
    pthread_mutex_unlock(&start_mutex);
    return started && worker_hold(&worker);
}

void recorder_release(void)
{
    worker_release(&worker, RELEASE_PATIENCE_NS);
}

void *recorder_reserve(enum sb_type type, size_t tail_size)
{
    if (!atomic_load_explicit(&started, memory_order_acquire))
        return NULL;

    uint16_t body_size = record_types[type].body_size;
    struct writer_stream *stream =
        record_types[type].stream == SB_STATE ? &writer.state : &writer.events;
    struct sb_record *record = ring_reserve(&stream->ring, (uint16_t)type,
                                            sizeof(*record) + body_size + SB_ALIGN(tail_size));
    if (!record)
        return NULL;
    record->body_size = body_size;
    return record + 1;
}

void recorder_commit(void *body)
{
    ring_commit((struct sb_record *)body - 1);
}

void recorder_write(enum sb_type type, const void *body, const char *const *texts,
                    size_t text_count)
{
    size_t tail_size = 0;

    for (size_t i = 0; i < text_count; i++)
        tail_size += recorder_text_length(texts[i]) + 1;

    char *record = recorder_reserve(type, tail_size);
    if (!record)
        return;

    char *out = mempcpy(record, body, record_types[type].body_size);
    for (size_t i = 0; i < text_count; i++) {
        if (texts[i])
            out = mempcpy(out, texts[i], recorder_text_length(texts[i]));
        out++;
    }
    recorder_commit(record);
}
