/* workload STEP VALUE [STEP VALUE]...: runs and sleeps in functions that the tests know by name.
 * Most values are milliseconds. */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static long value;
static char **arguments; /* from the step's value on */

static FUNCTION void leaf(void)
{
    burn(value);
}

INLINED void middle(void)
{
    leaf(); /* the tests look for this line */
}

static FUNCTION void spin(void)
{
    middle();
}

static FUNCTION void in_cpp(void) __asm__("_ZN4game5World4tickEi");
static FUNCTION void in_rust(void) __asm__("_ZN4game5world4tick17h0123456789abcdefE");
static FUNCTION void in_new_rust(void) __asm__("_RNvNtCs1234_4game6render4draw");

static void in_new_rust(void)
{
    leaf();
}

static void in_rust(void)
{
    in_new_rust();
}

static void in_cpp(void)
{
    in_rust();
}

static FUNCTION int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Short calls, through libc and the PLT, so that samples land in prologues and epilogues. */
static FUNCTION void sort(void)
{
    int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + value * 1000000;
    static char words[500][8];

    for (unsigned seed = 1; now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;) {
        for (size_t i = 0; i < 500; i++)
            snprintf(words[i], sizeof(words[i]), "%x", rand_r(&seed) & 0xffffff);
        qsort(words, 500, sizeof(words[0]), compare);
    }
}

static FUNCTION void handler(int number)
{
    leaf();
}

static FUNCTION void interrupted(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

static FUNCTION void realigned(void)
{
    _Alignas(64) char fixed[64];

    KEEP(fixed);
    KEEP(alloca(value % 64 + 1));
    leaf();
}

static FUNCTION void large_frame(void)
{
    char locals[12 << 10];

    memset(locals, 0, sizeof(locals));
    KEEP(locals);
    leaf();
}

static FUNCTION void huge_frame(void)
{
    char locals[40 << 10];

    memset(locals, 0, sizeof(locals));
    KEEP(locals);
    leaf();
}

static FUNCTION void *worker(void *name)
{
    prctl(PR_SET_NAME, name);
    spin();
    return NULL;
}

static FUNCTION void in_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, "worker");
    pthread_join(thread, NULL);
}

static FUNCTION void in_fiber(void)
{
    static char stack[64 << 10];
    ucontext_t back, fiber;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    fiber.uc_link = &back;
    makecontext(&fiber, spin, 0);
    swapcontext(&back, &fiber);
}

static FUNCTION void leave_to_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, "worker");
    pthread_exit(NULL);
}

static FUNCTION void share_one_cpu(void)
{
    pthread_t thread;
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    pthread_create(&thread, NULL, worker, "rival");
    spin();
    pthread_join(thread, NULL);
}

static FUNCTION void in_child(void)
{
    if (!fork()) {
        leaf();
        _exit(0);
    }
    wait(NULL);
}

static FUNCTION void run_other(void)
{
    execv(arguments[0], arguments);
    exit(1);
}

static FUNCTION void run_plugin(void)
{
    void *library = dlopen(arguments[0], RTLD_NOW);
    void (*run)(long) = library ? dlsym(library, "plugin_run") : NULL;

    if (!run)
        exit(1);
    printf("plugin at %p\n", run);
    run(100);
    dlclose(library);
}

/* Calls machine code that counts %ecx down, from memory that no file backs. */
static FUNCTION void run_code(const char *code, size_t size)
{
    int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + value * 1000000;
    void (*function)(void) =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(function, code, size);
    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        function();
}

#define COUNT_DOWN "\xb9\x00\x00\x10\x00\xff\xc9\x75\xfc"

static FUNCTION void jit_with_frame(void)
{
    static const char code[] = "\x55\x48\x89\xe5" COUNT_DOWN "\x5d\xc3"; /* push, mov %rsp, %rbp */

    run_code(code, sizeof(code));
}

static FUNCTION void jit_without_frame(void)
{
    static const char code[] = "\x55\x31\xed" COUNT_DOWN "\x5d\xc3"; /* push, xor %ebp, %ebp */

    run_code(code, sizeof(code));
}

static FUNCTION void nap(void)
{
    nanosleep(&(struct timespec){value / 1000, value % 1000 * 1000000}, NULL);
}

static FUNCTION void leave_return_addresses(int depth)
{
    if (depth)
        leave_return_addresses(depth - 1);
    KEEP(&depth);
}

static FUNCTION void nap_in_grown_frame(void)
{
    KEEP(alloca(value % 64 + 500));
    nap();
}

static FUNCTION void nap_in_fixed_frame(void)
{
    char untouched[500];

    KEEP(untouched);
    nap();
}

/* The frames that sleep hold the return addresses of calls that are over. */
static FUNCTION void nap_over_stale_frames(void)
{
    leave_return_addresses(100);
    nap_in_grown_frame();
    leave_return_addresses(100);
    nap_in_fixed_frame();
}

static FUNCTION void short_nap(void)
{
    usleep(2000 + rand() % 3000);
}

static FUNCTION void long_nap(void)
{
    usleep(20000);
}

/* Each short nap ends at about the time when its stack is read. */
static FUNCTION void alternate_naps(void)
{
    for (long i = 0; i < value; i++) {
        short_nap();
        long_nap();
    }
}

static FUNCTION void touch(volatile char *page)
{
    *page = 1;
}

/* A page fault is an event whose time the program knows to a few microseconds. */
static FUNCTION void fault(void)
{
    for (long i = 0; i < value; i++) {
        char *page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        long long before_ns = now_ns(CLOCK_MONOTONIC);
        touch(page);
        printf("fault from %lld to %lld\n", before_ns, (long long)now_ns(CLOCK_MONOTONIC));
    }
}

static FUNCTION void *frozen(void *unused)
{
    prctl(PR_SET_NAME, "frozen");
    for (;;)
        pause();
    return unused;
}

static FUNCTION void freeze_a_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, frozen, NULL);
}

static FUNCTION void freeze_a_crowd(void)
{
    for (long i = 0; i < value; i++)
        freeze_a_thread();
}

#define POOL_ROUNDS 60

static sem_t asset, may_stall;

static FUNCTION void wait_for_job(sem_t *job)
{
    sem_wait(job);
}

/* It sleeps at the same depth and instruction as wait_for_job(). */
static FUNCTION void wait_for_asset(sem_t *loaded)
{
    KEEP(loaded);
    sem_wait(loaded);
}

static FUNCTION void *take_jobs(void *job)
{
    for (int round = 0;; round++) {
        wait_for_job(job);
        if (round == POOL_ROUNDS - 1 && !sem_trywait(&may_stall))
            wait_for_asset(&asset);
    }
    return NULL;
}

/* So many workers for each CPU get a job every 10 ms. One of the last jobs waits for 300 ms. */
static FUNCTION void run_pool(void)
{
    long count = value * sysconf(_SC_NPROCESSORS_ONLN);
    sem_t *jobs = calloc(count, sizeof(*jobs));
    pthread_t thread;

    sem_init(&asset, 0, 0);
    sem_init(&may_stall, 0, 1);
    for (long i = 0; i < count; i++) {
        sem_init(&jobs[i], 0, 0);
        pthread_create(&thread, NULL, take_jobs, &jobs[i]);
    }
    for (int round = 0; round < POOL_ROUNDS + 30; round++) {
        usleep(10000);
        for (long i = 0; i < count; i++)
            sem_post(&jobs[i]);
    }
    sem_post(&asset);
    usleep(10000);
}

static FUNCTION void *short_job(void *unused)
{
    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < 500000) {
        for (volatile int i = 0; i < 5000; i++)
            continue;
    }
    return unused;
}

/* Each thread runs for half a millisecond. */
static FUNCTION void run_short_jobs(void)
{
    pthread_t thread;

    for (long i = 0; i < value * 2; i++) {
        pthread_create(&thread, NULL, short_job, NULL);
        pthread_join(thread, NULL);
    }
}

static FUNCTION void *wait_for_pipe(void *ends)
{
    char byte;

    return (void *)read(*(int *)ends, &byte, 1);
}

static FUNCTION void *wait_in_poll(void *ends)
{
    poll(&(struct pollfd){*(int *)ends, POLLPRI, 0}, 1, -1);
    return NULL;
}

/* No test can make a disk slow, and a lock is the other way to sleep on an open file. */
static FUNCTION void *wait_for_file(void *path)
{
    flock(open(path, O_RDONLY), LOCK_EX);
    return NULL;
}

static FUNCTION void *wait_for_page(void *page)
{
    touch(page);
    return NULL;
}

/* Returns a descriptor. Until it is closed, touching the page sleeps. */
static int hold_page_back(void *page)
{
    struct uffdio_register range = {{(uintptr_t)page, 4096}, UFFDIO_REGISTER_MODE_MISSING};
    int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);

    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        ioctl(fd, UFFDIO_REGISTER, &range))
        perror("userfaultfd");
    return fd;
}

static FUNCTION void wait_in_every_way(void)
{
    void *page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int ends[2], faults = hold_page_back(page), lock = open("level.pak", O_CREAT | O_RDWR, 0666);
    pthread_t threads[4];

    if (pipe(ends) || flock(lock, LOCK_EX))
        exit(1);
    pthread_create(&threads[0], NULL, wait_for_pipe, ends);
    pthread_create(&threads[1], NULL, wait_in_poll, ends);
    pthread_create(&threads[2], NULL, wait_for_file, "level.pak");
    pthread_create(&threads[3], NULL, wait_for_page, page);
    nap();
    close(ends[1]);
    close(lock);
    close(faults);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int event;

static FUNCTION void *wait_for_mutex(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static FUNCTION void *read_event(void *unused)
{
    eventfd_read(event, &(eventfd_t){0});
    return unused;
}

static FUNCTION void *poll_event(void *unused)
{
    poll(&(struct pollfd){event, POLLIN, 0}, 1, -1);
    return unused;
}

static FUNCTION void *select_event_for_a_minute(void *unused)
{
    fd_set set = {0};

    FD_SET(event, &set);
    select(event + 1, &set, NULL, NULL, &(struct timeval){60});
    return unused;
}

static FUNCTION void *epoll_event(void *unused)
{
    struct epoll_event ready = {.events = EPOLLIN};
    int set = epoll_create1(0);

    epoll_ctl(set, EPOLL_CTL_ADD, event, &ready);
    epoll_wait(set, &ready, 1, -1);
    return unused;
}

static FUNCTION void read_timer(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);

    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = value * 1000000}, NULL);
    eventfd_read(timer, &(eventfd_t){0});
}

static FUNCTION void keep_threads_waiting(void)
{
    void *(*const waits[6])(void *) = {
        wait_for_mutex, wait_for_mutex, read_event, poll_event, select_event_for_a_minute,
        epoll_event};
    pthread_t threads[6];

    event = eventfd(0, EFD_SEMAPHORE);
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < 6; i++)
        pthread_create(&threads[i], NULL, waits[i], NULL);
    read_timer();
    pthread_mutex_unlock(&mutex);
    eventfd_write(event, 2);
    for (int i = 0; i < 6; i++)
        pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t flag;

static void set_flag(int number)
{
    flag = number;
}

static FUNCTION void spin_on_flag(void)
{
    signal(SIGVTALRM, set_flag);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = value * 1000}, NULL);
    while (!flag)
        continue;
}

/* Reads 16 MiB at a time into fresh pages, for some milliseconds of CPU time. */
static FUNCTION void run_in_kernel(void)
{
    int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + value * 1000000;
    int zeros = open("/dev/zero", O_RDONLY);
    long long begin_ns = now_ns(CLOCK_MONOTONIC), bytes = 0;

    while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        void *pages = mmap(NULL, 16 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, 16 << 20, MADV_NOHUGEPAGE);
        bytes += read(zeros, pages, 16 << 20);
        munmap(pages, 16 << 20);
    }
    printf("%lld %lld %lld\n", bytes, begin_ns, (long long)now_ns(CLOCK_MONOTONIC));
}

static FUNCTION void doze(void)
{
    for (long i = 0; i < value * 2; i++)
        usleep(500);
}

static FUNCTION void read_clock(void)
{
    for (int64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + value * 1000000;
         now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;) {
        for (int i = 0; i < 10000; i++)
            time(NULL);
    }
}

static FUNCTION void say(void)
{
    puts(arguments[0]);
}

static FUNCTION void await_input(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    getchar();
}

static FUNCTION void crash(void)
{
    raise((int)value);
}

static FUNCTION void quit(void)
{
    exit((int)value);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {
        {"spin", spin},
        {"mangled", in_cpp},
        {"sort", sort},
        {"signal", interrupted},
        {"realign", realigned},
        {"large", large_frame},
        {"huge", huge_frame},
        {"thread", in_thread},
        {"fiber", in_fiber},
        {"leave", leave_to_thread},
        {"share", share_one_cpu},
        {"fork", in_child},
        {"exec", run_other},
        {"plugin", run_plugin},
        {"jit", jit_with_frame},
        {"bare-jit", jit_without_frame},
        {"nap", nap},
        {"stale", nap_over_stale_frames},
        {"alternate", alternate_naps},
        {"waits", wait_in_every_way},
        {"objects", keep_threads_waiting},
        {"flag", spin_on_flag},
        {"kernel", run_in_kernel},
        {"doze", doze},
        {"clock", read_clock},
        {"fault", fault},
        {"freeze", freeze_a_thread},
        {"crowd", freeze_a_crowd},
        {"pool", run_pool},
        {"jobs", run_short_jobs},
        {"say", say},
        {"await", await_input},
        {"crash", crash},
        {"exit", quit},
    };

    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i + 1 < argc; i += 2) {
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0) {
            if (++step == sizeof(steps) / sizeof(steps[0]))
                return 2;
        }
        arguments = &argv[i + 1];
        value = strtol(arguments[0], NULL, 10);
        steps[step].run();
    }
    return 0;
}
