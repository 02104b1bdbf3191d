#include "record/machine/log.h"

#include "util/time.h"

/* Past these, nobody is writing or the disk takes nothing, and readings are dropped. */
#define MAX_INCOMING 100000
#define MAX_PENDING_BYTES (32u << 20)
/* So that any part of a capture has each level. */
#define REPEAT_NS NS_PER_S

void machine_log_init(struct machine_log *log, const struct gate_rules *rules, const char *folder)
{
    *log = (struct machine_log){.lock = PTHREAD_MUTEX_INITIALIZER};
    gate_init(&log->gate, rules);
    gate_open(&log->gate, folder);
}

void machine_log_add(struct machine_log *log, reading_list *readings)
{
    pthread_mutex_lock(&log->lock);
    if (log->incoming.count < MAX_INCOMING)
        vec_append(&log->incoming, readings->items, readings->count);
    pthread_mutex_unlock(&log->lock);
    readings->count = 0;
}

static void write_reading(struct machine_log *log, struct notes_writer *notes,
                          const struct machine_reading *reading)
{
    struct noted_reading noted = {reading->time_ns, reading->counter, reading->value};
    struct noted_reading *last = &log->levels[reading->counter];

    if (reading->since_ns) {
        notes_add_growth(notes, reading->thread, noted, reading->since_ns, reading->program.text);
    } else if (noted.value != last->value || noted.time_ns - last->time_ns >= REPEAT_NS) {
        notes_add_counter(notes, reading->thread, noted);
        *last = noted;
    }
}

void machine_log_write(struct machine_log *log, struct notes_writer *notes)
{
    uint64_t size = notes->size;
    size_t count = 0;

    gate_catch_up(&log->gate);
    pthread_mutex_lock(&log->lock);
    vec_append(&log->held, log->incoming.items, log->incoming.count);
    log->incoming.count = 0;
    pthread_mutex_unlock(&log->lock);

    for (; count < log->held.count; count++) {
        const struct machine_reading *reading = &log->held.items[count];
        enum gate_verdict verdict = gate_judge(&log->gate, reading->time_ns, reading->time_ns);
        if (verdict == GATE_HOLD)
            break;
        if (verdict == GATE_KEEP && notes->file.pending.count < MAX_PENDING_BYTES)
            write_reading(log, notes, reading);
    }
    if (count)
        memmove(log->held.items, log->held.items + count,
                (log->held.count -= count) * sizeof(*log->held.items));
    gate_wrote(&log->gate, notes->size - size);
}

void machine_log_finish(struct machine_log *log, struct notes_writer *notes)
{
    machine_log_write(log, notes);
    gate_finish(&log->gate);
    vec_finish(&log->incoming);
    vec_finish(&log->held);
}
