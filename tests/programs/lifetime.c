/* The ways in which instances, devices and processes begin, go on and end. */
#include "common/gpu.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct gpu gpu;
static struct gpu_queue *const queue = &gpu.queues[0];

static void run_briefly(void)
{
    gpu_init(&gpu, NULL);
    gpu_run(&gpu, queue, 5, 1);
    gpu_finish(&gpu);
}

static void instances_in_turn(void)
{
    for (int i = 0; i < 6; i++)
        run_briefly();
}

/* Three instances with two devices each. Those that are left work on as each instance goes. */
static void instances_at_once(void)
{
    static struct gpu gpus[6];

    for (size_t i = 0; i < COUNT(gpus); i += 2) {
        gpu_init(&gpus[i], NULL);
        gpus[i + 1] = gpus[i];
        gpu_init_device(&gpus[i + 1], NULL);
    }
    for (size_t first = 0; first < COUNT(gpus); first += 2) {
        for (size_t i = first; i < COUNT(gpus); i++)
            gpu_run(&gpus[i], &gpus[i].queues[0], 2, 1);
        gpu_finish_device(&gpus[first + 1]);
        gpu_finish(&gpus[first]);
    }
}

static void await_child(pid_t child)
{
    int status;

    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

/* The children inherit unwritten events, and leave through exec and through _exit. */
static void fork_helpers(void)
{
    gpu_init(&gpu, NULL);
    for (int i = 0; i < 10; i++) {
        gpu_run(&gpu, queue, 5, 1);
        pid_t child = fork();
        if (child == 0 && i % 2)
            execlp("ls", "ls", "-l", "/proc/self/fd", (char *)NULL);
        if (child == 0)
            _exit(0);
        await_child(child);
    }
    gpu_finish(&gpu);
}

/* A driver does not outlive a fork, so the parent has none at the time. */
static void fork_renderer(void)
{
    run_briefly();
    pid_t child = fork_when_quiet();
    if (child == 0) {
        run_briefly();
        exit(0);
    }
    await_child(child);
    run_briefly();
}

static void exec_self(void)
{
    gpu_init(&gpu, NULL);
    gpu_run(&gpu, queue, 7, 1);
    sleep_ms(300);
    execl("/proc/self/exe", "lifetime", "brief", (char *)NULL);
    die("cannot exec");
}

static void exit_without_cleanup(void)
{
    gpu_init(&gpu, NULL);
    gpu_run(&gpu, queue, 5, 1);
}

/* It then opens a file of its own, which gets the lowest number. */
static void close_all(void)
{
    exit_without_cleanup();
    sleep_ms(100);
    closefrom(STDERR_FILENO + 1);

    FILE *own = fopen("own", "w");
    REQUIRE(own);
    gpu_run(&gpu, queue, 5, 1);
    gpu_finish(&gpu);
    fclose(own);
}

static void exit_with_work_pending(void)
{
    exit_without_cleanup();
    gpu_submit_held(queue, gpu_commands(queue, 1), gpu_timeline(&gpu, 0), VK_NULL_HANDLE);
}

static void work_and_finish(void)
{
    gpu_run(&gpu, queue, 5, 1);
    gpu_finish(&gpu);
}

/* Registered before the layer is loaded, so it runs after any handler of the layer's. */
static void exit_handler(void)
{
    atexit(work_and_finish);
    exit_without_cleanup();
}

static void die_of(int number)
{
    /* The last batches come once the file exists, at any point between two flushes. */
    exit_without_cleanup();
    sleep_ms(100 + (unsigned)getpid() % 10);
    gpu_run(&gpu, queue, 5, 1);
    sleep_ms(50);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    raise(number);
}

/* Idles after its work, until a signal ends it. */
static void linger(void)
{
    exit_without_cleanup();
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGSEGV, SIG_DFL);
    puts("idle");
    fflush(stdout);
    for (;;)
        pause();
}

static void killed(void)
{
    die_of(SIGKILL);
}

static void crash(void)
{
    die_of(SIGSEGV);
}

static void print_status_field(const char *task, const char *field)
{
    char path[300], line[256];

    snprintf(path, sizeof(path), "/proc/self/task/%s/status", task);
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof(line), file)) {
        if (strncmp(line, field, strlen(field)) == 0)
            printf("%.*s ", (int)strcspn(line, "\n"), line);
    }
    if (file)
        fclose(file);
}

/* Prints each thread's blocked signals, and then what the main thread blocks, ignores and catches.
 */
static void signals(void)
{
    char self[16];

    exit_without_cleanup();
    sleep_ms(100);
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    for (struct dirent *task; (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        print_status_field(task->d_name, "Name:");
        print_status_field(task->d_name, "SigBlk:");
        putchar('\n');
    }
    closedir(tasks);

    snprintf(self, sizeof(self), "%d", getpid());
    printf("main thread: ");
    print_status_field(self, "SigBlk:");
    print_status_field(self, "SigIgn:");
    print_status_field(self, "SigCgt:");
    gpu_finish(&gpu);
}

static long resident_kb(void)
{
    char line[128], *rest;
    FILE *file = fopen("/proc/self/statm", "r");

    REQUIRE(file && fgets(line, sizeof(line), file));
    fclose(file);
    strtol(line, &rest, 10);
    return strtol(rest, NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* The capture would take gigabytes. Returns the size that it has reached. */
static long long discard_capture(void)
{
    char path[4096];
    struct stat info;

    snprintf(path, sizeof(path), "%s/%d.qprof", getenv("QPROF_DIR"), getpid());
    int fd = open(path, O_WRONLY);
    REQUIRE(fd >= 0 && fstat(fd, &info) == 0);
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, info.st_size);
    close(fd);
    return info.st_size;
}

/* Makes SUBMITS submits, one in a hundred with a new fence, and reports after each tenth. */
static void many_submits(void)
{
    const char *submits = getenv("SUBMITS");
    REQUIRE(submits);
    long rounds = strtol(submits, NULL, 10) / 10 / 100;

    gpu_init(&gpu, NULL);
    VkCommandBuffer commands = gpu_commands(queue, 0);
    for (int tenth = 1; tenth <= 10; tenth++) {
        for (long round = 0; round < rounds; round++) {
            VkFence fence = gpu_fence(&gpu);
            for (int i = 0; i < 100; i++)
                gpu_submit(queue, commands, i == 99 ? fence : VK_NULL_HANDLE);
            gpu_wait(&gpu, fence);
            vkDestroyFence(gpu.device, fence, NULL);
        }
        sleep_ms(30);
        printf("resident kB at %d: %ld\n", tenth, resident_kb());
        printf("capture bytes at %d: %lld\n", tenth, discard_capture());
    }
    gpu_finish(&gpu);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"brief", run_briefly},
        {"instances-in-turn", instances_in_turn},
        {"instances-at-once", instances_at_once},
        {"fork-helpers", fork_helpers},
        {"fork-renderer", fork_renderer},
        {"exec", exec_self},
        {"exit-without-cleanup", exit_without_cleanup},
        {"exit-with-work-pending", exit_with_work_pending},
        {"exit-handler", exit_handler},
        {"linger", linger},
        {"killed", killed},
        {"crash", crash},
        {"close-all", close_all},
        {"signals", signals},
        {"many-submits", many_submits},
    };

    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
