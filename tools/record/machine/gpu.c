#include "record/machine/gpu.h"

#include <stdio.h>
#include <unistd.h>

#include "record/machine/gpu_client.h"
#include "record/machine/gpu_device.h"
#include "record/machine/kernel_file.h"
#include "record/machine/pace.h"

#define NODES "/dev/dri/"
#define SENSOR_INTERVAL_NS (250 * NS_PER_MS)
/* Longer than xe waits before it lets an idle GPU sleep. */
#define LONGEST_IDLE_INTERVAL_NS (4ll * NS_PER_S)
/* A process is searched for the GPUs that it has open again and again, but ever more rarely. */
#define FIRST_SEARCH_INTERVAL_NS (250 * NS_PER_MS)
#define GAME_SEARCH_INTERVAL_NS (2ll * NS_PER_S)
#define OTHER_SEARCH_INTERVAL_NS (30ll * NS_PER_S)
#define SEARCH_SHARE 2000
#define SAVED_NS (20ll * NS_PER_S)

struct gpu {
    struct gpu_device device;
    struct pace game_pace, others_pace, sensor_pace;
    int64_t game_busy_ns;     /* in all */
    int64_t idle_interval_ns; /* 0 while the game uses it */
    bool is_in_use;
};

struct gpu_user {
    struct gpu_client client;
    size_t device;
    struct active_process process;
    pid_t fd;
    bool is_duplicate, is_closed;
};

struct searched_process {
    struct noted_thread thread;
    int64_t due_ns, interval_ns;
};

void gpus_init(struct gpus *gpus, const char *root)
{
    *gpus = (struct gpus){
        .root = root, .searches = {SEARCH_SHARE, SAVED_NS, 0}, .shares.counter = NOTED_GPU_TIME_OF};
}

void gpus_finish(struct gpus *gpus)
{
    vec_foreach (gpu, &gpus->devices)
        gpu_device_finish(&gpu->device);
    vec_foreach (user, &gpus->users)
        kernel_file_close(user->client.fdinfo);
    vec_finish(&gpus->devices);
    vec_finish(&gpus->users);
    thread_table_finish(&gpus->searched);
    shares_finish(&gpus->shares);
}

/* Returns its index, which is the count of devices if it cannot be read. */
static size_t find_device(struct gpus *gpus, const char *node)
{
    char *path = gpu_device_path(gpus->root, node);
    size_t index = path ? 0 : gpus->devices.count;
    struct gpu gpu = {0};

    while (index < gpus->devices.count && strcmp(gpus->devices.items[index].device.path, path) != 0)
        index++;
    if (path && index == gpus->devices.count && gpu_device_init(&gpu.device, path))
        vec_push(&gpus->devices, gpu);
    free(path);
    return index;
}

static struct gpu *games_gpu(const struct gpus *gpus)
{
    struct gpu *busiest = NULL;

    vec_foreach (gpu, &gpus->devices) {
        if (gpu->game_busy_ns > (busiest ? busiest->game_busy_ns : 0))
            busiest = gpu;
    }
    return busiest;
}

static void add_user(struct gpus *gpus, const struct active_process *process, int fd,
                     const char *node)
{
    vec_foreach (user, &gpus->users) {
        if (user->process.pid == process->pid && user->fd == fd)
            return;
    }

    struct gpu_user user = {.device = find_device(gpus, node), .process = *process, .fd = fd};
    if (user.device == gpus->devices.count ||
        (!process->is_game && &gpus->devices.items[user.device] != games_gpu(gpus)))
        return;
    user.client.fdinfo =
        kernel_file_open("%s/proc/%d/fdinfo/%d", gpus->root, (int)process->pid, fd);
    if (user.client.fdinfo >= 0)
        vec_push(&gpus->users, user);
}

/* Links tell which descriptors are a GPU's, without a call into its driver. */
static void search_process(struct gpus *gpus, const struct active_process *process)
{
    tid_list fds = proc_numbers("%s/proc/%d/fd", gpus->root, (int)process->pid);
    int folder = kernel_file_open("%s/proc/%d/fd", gpus->root, (int)process->pid);

    vec_foreach (fd, &fds) {
        char name[16], target[64] = "";
        snprintf(name, sizeof(name), "%d", (int)*fd);
        if (readlinkat(folder, name, target, sizeof(target) - 1) > 0 &&
            !strncmp(target, NODES, strlen(NODES)))
            add_user(gpus, process, *fd, target + strlen(NODES));
    }
    kernel_file_close(folder);
    vec_finish(&fds);
}

static void search(struct gpus *gpus, const active_list *processes, bool has_gpu, int64_t now_ns)
{
    vec_foreach (process, processes) {
        if (!process->is_game && (!has_gpu || budget_wait_ns(&gpus->searches, now_ns) > 0))
            continue;

        struct searched_process *searched =
            thread_table_get(&gpus->searched, process->pid,
                             (struct searched_process){.thread = {process->pid, process->pid}});
        if (searched->due_ns > now_ns)
            continue;

        int64_t start_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID);
        search_process(gpus, process);
        int64_t cpu_ns = time_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        int64_t longest_ns =
            process->is_game && !has_gpu ? GAME_SEARCH_INTERVAL_NS : OTHER_SEARCH_INTERVAL_NS;

        searched->interval_ns =
            MIN(MAX(2 * searched->interval_ns, FIRST_SEARCH_INTERVAL_NS), longest_ns);
        searched->due_ns = now_ns + MAX(searched->interval_ns, cpu_ns * SEARCH_SHARE);
        if (!process->is_game)
            budget_spend(&gpus->searches, now_ns, cpu_ns);
    }
    for (size_t i = gpus->searched.count; i-- > 0;) {
        struct searched_process *searched = &gpus->searched.items[i];
        if (searched->due_ns < now_ns - OTHER_SEARCH_INTERVAL_NS)
            thread_table_remove(&gpus->searched, searched);
    }
}

/* The game's are read first, so a file that it shares with another program counts as its own. */
static bool is_duplicate(const struct gpus *gpus, const struct gpu_user *user)
{
    vec_foreach (other, &gpus->users) {
        if (other != user && other->device == user->device && other->client.read_ns &&
            other->client.id == user->client.id && !other->is_duplicate && !other->is_closed)
            return true;
    }
    return false;
}

/* Returns whether it has a new reading. */
static bool read_user(struct gpus *gpus, struct gpu_user *user, int64_t now_ns)
{
    bool is_new = !user->client.read_ns;

    if (user->is_duplicate)
        return false;
    user->is_closed = !gpu_client_read(&user->client, now_ns);
    user->is_duplicate = is_new && !user->is_closed && is_duplicate(gpus, user);
    return !user->is_closed && !user->is_duplicate;
}

/* The duplicates of a descriptor that was closed are looked at anew, since one may stand in. */
static void remove_closed(struct gpus *gpus)
{
    for (size_t i = gpus->users.count; i-- > 0;) {
        struct gpu_user closed = gpus->users.items[i];
        if (!closed.is_closed)
            continue;
        kernel_file_close(closed.client.fdinfo);
        gpus->users.items[i] = gpus->users.items[--gpus->users.count];
        vec_foreach (user, &gpus->users) {
            if (user->is_duplicate && user->client.id == closed.client.id) {
                user->client = (struct gpu_client){.fdinfo = user->client.fdinfo};
                user->is_duplicate = false;
            }
        }
    }
}

static void read_game(struct gpus *gpus, struct gpu *gpu, int64_t now_ns, reading_list *readings)
{
    struct machine_reading busy = {NOTED_GAME_GPU_TIME, .time_ns = now_ns, .since_ns = now_ns};
    uint64_t evicted_bytes = 0;
    bool tells_evicted = false;

    gpu->is_in_use = false;
    vec_foreach (user, &gpus->users) {
        int64_t since_ns = user->client.read_ns;
        if (&gpus->devices.items[user->device] != gpu || !user->process.is_game ||
            !read_user(gpus, user, now_ns))
            continue;
        gpu->is_in_use |= user->client.has_worked;
        busy.value += (uint64_t)user->client.busy_ns;
        busy.since_ns = since_ns ? MIN(busy.since_ns, since_ns) : busy.since_ns;
        tells_evicted |= user->client.tells_evicted;
        evicted_bytes += user->client.evicted_bytes;
    }
    gpu->game_busy_ns += (int64_t)busy.value;
    if (gpu != games_gpu(gpus))
        return;
    if (busy.value)
        vec_push(readings, busy);
    if (tells_evicted)
        readings_add_level(readings, NOTED_GPU_EVICTED, now_ns, evicted_bytes);
}

static void read_others(struct gpus *gpus, const struct gpu *gpu, int64_t now_ns)
{
    vec_foreach (user, &gpus->users) {
        int64_t since_ns = user->client.read_ns;
        if (&gpus->devices.items[user->device] == gpu && !user->process.is_game &&
            read_user(gpus, user, now_ns) && user->client.busy_ns)
            shares_add(&gpus->shares, &user->process.name, since_ns, now_ns, user->client.busy_ns);
    }
}

static void read_gpu(struct gpus *gpus, struct gpu *gpu, int64_t now_ns, reading_list *readings)
{
    const struct gpu_driver *driver = gpu->device.driver;
    int64_t interval_ns = driver->client_interval_ns;

    if (!gpu_device_is_awake(&gpu->device)) {
        gpu->is_in_use = false;
        return;
    }
    if (pace_begin(&gpu->game_pace, now_ns)) {
        read_game(gpus, gpu, now_ns, readings);
        gpu->idle_interval_ns =
            gpu->is_in_use || !driver->clients_wake_it
                ? 0
                : MIN(MAX(2 * gpu->idle_interval_ns, interval_ns), LONGEST_IDLE_INTERVAL_NS);
        pace_end(&gpu->game_pace, now_ns, MAX(interval_ns, gpu->idle_interval_ns));
    }
    if (gpu != games_gpu(gpus))
        return;

    /* Another client may be what keeps the game's work from getting done. */
    if ((gpu->is_in_use || !driver->clients_wake_it) && pace_begin(&gpu->others_pace, now_ns)) {
        read_others(gpus, gpu, now_ns);
        pace_end(&gpu->others_pace, now_ns, interval_ns);
    }
    if (gpu->is_in_use && pace_begin(&gpu->sensor_pace, now_ns)) {
        gpu_device_read_sensors(&gpu->device, now_ns, readings);
        pace_end(&gpu->sensor_pace, now_ns, SENSOR_INTERVAL_NS);
    }
}

bool gpus_read(struct gpus *gpus, const active_list *processes, int64_t now_ns,
               reading_list *readings)
{
    search(gpus, processes, games_gpu(gpus), now_ns);
    vec_foreach (gpu, &gpus->devices)
        read_gpu(gpus, gpu, now_ns, readings);
    remove_closed(gpus);
    shares_collect(&gpus->shares, readings);
    return games_gpu(gpus);
}
