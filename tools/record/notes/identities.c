#include "record/notes/identities.h"

#include "common/wine_teb.h"
#include "record/proc/proc.h"
#include "record/wine/wineserver.h"
#include "util/time.h"

/* A process has no ids until it has reached its wineserver, which may have to start first. */
#define FIRST_DELAY_NS NS_PER_MS
#define LAST_DELAY_NS (8ll * NS_PER_S)

struct unidentified {
    struct noted_thread thread;
    int64_t since_ns, due_ns;
};

void identities_init(struct identities *identities, struct notes_writer *notes)
{
    *identities = (struct identities){.notes = notes};
}

void identities_finish(struct identities *identities)
{
    vec_finish(&identities->pending);
    map_finish(&identities->seen);
    map_finish(&identities->wine_pids);
}

static void ask_wine_later(struct identities *identities, pid_t pid, pid_t tid, int64_t time_ns)
{
    vec_push(&identities->pending, (struct unidentified){{pid, tid}, time_ns, time_ns});
}

static void add_thread(struct identities *identities, const struct perf_record *record)
{
    pid_t inner_tid = proc_inner_id(record->tid);

    map_put(&identities->seen, (uint32_t)record->tid, 0, true);
    if (inner_tid)
        notes_add_inner_id(identities->notes, record->time_ns,
                           (struct noted_thread){record->pid, record->tid},
                           proc_pid_namespace(record->tid), inner_tid);
    if (map_get(&identities->wine_pids, (uint32_t)record->pid, 0))
        ask_wine_later(identities, record->pid, record->tid, record->time_ns);
}

static void add_wine_process(struct identities *identities, const struct perf_record *record)
{
    tid_list tids = proc_threads(record->pid);

    map_put(&identities->wine_pids, (uint32_t)record->pid, 0, true);
    vec_foreach (tid, &tids) {
        if (map_get(&identities->seen, (uint32_t)*tid, 0))
            ask_wine_later(identities, record->pid, *tid, record->time_ns);
    }
    vec_finish(&tids);
}

void identities_apply(struct identities *identities, const struct perf_record *record,
                      const struct module *module)
{
    bool is_comm = record->type == PERF_RECORD_COMM;
    bool is_fork = record->type == PERF_RECORD_FORK;

    if ((is_comm && record->misc & PERF_RECORD_MISC_COMM_EXEC) ||
        (is_fork && record->pid != record->parent.pid))
        map_put(&identities->wine_pids, (uint32_t)record->pid, 0, false);
    if (is_fork || (is_comm && !map_get(&identities->seen, (uint32_t)record->tid, 0)))
        add_thread(identities, record);
    if (module && !strcmp(basename(module->key.path), WINE_UNIX_LIBRARY) &&
        !map_get(&identities->wine_pids, (uint32_t)record->pid, 0))
        add_wine_process(identities, record);
}

static bool note_wine_ids(struct identities *identities, const struct unidentified *asked)
{
    struct wine_client_id ids;
    char program[WINE_PROGRAM_NAME_SIZE];

    if (!wine_teb_read_ids(asked->thread.tid, &ids))
        return false;
    wine_program_name(asked->thread.pid, program);
    notes_add_wine_ids(identities->notes, asked->since_ns, asked->thread,
                       (struct noted_thread){(int32_t)ids.pid, (int32_t)ids.tid}, program);
    return true;
}

pid_t identities_update(struct identities *identities)
{
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);
    pid_t server = 0;
    size_t kept = 0;

    vec_foreach (asked, &identities->pending) {
        if (asked->due_ns <= now_ns) {
            bool is_done = note_wine_ids(identities, asked);
            if (!identities->has_wineserver && asked->thread.tid == asked->thread.pid) {
                server = wineserver_of(asked->thread.pid);
                identities->has_wineserver = server;
            }
            if (is_done || now_ns - asked->since_ns > LAST_DELAY_NS)
                continue;
            asked->due_ns = now_ns + FIRST_DELAY_NS + (now_ns - asked->since_ns) / 2;
        }
        identities->pending.items[kept++] = *asked;
    }
    identities->pending.count = kept;
    return map_get(&identities->seen, (uint32_t)server, 0) ? 0 : server;
}
