#include "record/proc/live_stack.h"

#include <errno.h>
#include <unistd.h>

#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/message.h"

#define USUAL_STACK_SIZE (16u << 10)
#define LARGEST_STACK_SIZE (1u << 20)

struct live_thread *live_thread_create(pid_t pid, pid_t tid)
{
    struct live_thread *thread = xcalloc(1, sizeof(*thread));

    *thread = (struct live_thread){.pid = pid, .tid = tid, .call_fd = -1, .stat_fd = -1};
    return thread;
}

static void close_from(int *fd, long lowest)
{
    if (*fd >= lowest) {
        close(*fd);
        *fd = -1;
    }
}

void live_thread_destroy(struct live_thread *thread)
{
    if (!thread)
        return;
    close_from(&thread->call_fd, 0);
    close_from(&thread->stat_fd, 0);
    vec_finish(&thread->reading.addresses);
    free(thread);
}

void live_stack_init(struct live_stack *stack, const struct unwinder *unwinder,
                     struct perf_tasks *tasks)
{
    *stack = (struct live_stack){.unwinder = unwinder, .tasks = tasks};
    stack->kept_fd_limit = sysconf(_SC_OPEN_MAX) / 2;
    stack->copy = xcalloc(LARGEST_STACK_SIZE, 1);
}

void live_stack_finish(struct live_stack *stack)
{
    free(stack->copy);
}

static void warn_if_forbidden(struct live_stack *stack, pid_t pid, pid_t tid)
{
    char scope[8];

    /* The files of a thread that is exiting belong to root. */
    if ((errno != EACCES && errno != EPERM) || stack->warned || pid == stack->stranger ||
        proc_thread_state(pid, tid) != 'S')
        return;
    stack->warned = true;
    proc_read(scope, sizeof(scope), "/proc/sys/kernel/yama/ptrace_scope");
    message("process %d: reading its memory is forbidden, so its sleeps have no stacks%s", (int)pid,
            *scope > '0' ? "; to allow it, run: sudo sysctl kernel.yama.ptrace_scope=0" : "");
}

static const struct unwind_arch *arch_at(const struct address_space *space, uint64_t pc)
{
    static const struct unwind_arch *const arches[] = {&unwind_x86_64, &unwind_i386,
                                                       &unwind_aarch64, &unwind_arm};
    const struct mapping *mapping = address_space_find(space, pc);
    const struct module *module = mapping ? mapping->module : NULL;
    uint16_t machine = EM_NONE;

    if (module && (module->binary || module->image))
        machine = module->binary ? module->binary->header.e_machine : module->image->machine;
    for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
        if (arches[i]->machine == machine)
            return arches[i];
    }
    return &unwind_x86_64; /* with no tables and no frame pointer, any gives the one frame */
}

static struct unwind_memory copy_stack(void *user, uint64_t sp)
{
    struct live_stack *stack = user;

    stack->copied = proc_read_memory(stack->tid, sp, stack->copy, stack->wanted);
    return (struct unwind_memory){sp, stack->copy, stack->copied};
}

static void unwind_live(struct live_stack *stack, struct unwind_input *input)
{
    input->read_stack = copy_stack;
    input->user = stack;
    for (stack->wanted = USUAL_STACK_SIZE; stack->wanted <= LARGEST_STACK_SIZE;
         stack->wanted *= 8) {
        input->memory = copy_stack(stack, input->registers.values[input->arch->sp]);
        unwind(stack->unwinder, input, &stack->unwound);
        if (!stack->unwound.past_copy || stack->copied < stack->wanted)
            break;
    }
}

static int kept_file(const struct live_thread *thread, int *fd, const char *name)
{
    if (*fd < 0)
        *fd = proc_thread_open(thread->pid, thread->tid, name);
    return *fd;
}

/* A glibc condition variable takes turns between two futexes that lie side by side. */
static bool is_same_object(uint64_t a, uint64_t b)
{
    return a && !((a ^ b) & ~(uint64_t)sizeof(uint32_t));
}

static bool read_thread(struct live_stack *stack, struct live_thread *thread, int64_t time_ns,
                        bool may_repeat)
{
    struct sleep_reading *reading = &thread->reading;
    uint64_t last_object = reading->reason.object;
    struct unwind_input input = {
        .space = perf_tasks_space(stack->tasks, thread->pid),
        .pid = thread->pid,
        .time_ns = time_ns,
    };
    struct system_call call;

    if (kept_file(thread, &thread->call_fd, "syscall") < 0 ||
        !system_call_read(&call, thread->call_fd)) {
        warn_if_forbidden(stack, thread->pid, thread->tid);
        return false;
    }
    input.arch = arch_at(input.space, call.pc);
    system_call_explain(&call, input.arch, thread->pid, thread->tid, &reading->reason);
    if (may_repeat && call.sp == thread->sp && call.pc == thread->pc &&
        is_same_object(reading->reason.object, last_object))
        return true;

    /* A thread that is stopped on its way out of a call still shows that call's number. */
    char state = proc_state_in(kept_file(thread, &thread->stat_fd, "stat"));
    if (state == 'T' || state == 't')
        reading->reason = (struct sleep_reason){.cause = NOTED_STOPPED};

    input.registers.pc = thread->pc = call.pc;
    unwind_registers_set(&input.registers, input.arch->sp, thread->sp = call.sp);
    stack->tid = thread->tid;
    unwind_live(stack, &input);

    reading->is_cut = !stack->unwound.complete;
    reading->addresses.count = 0;
    for (size_t i = 0; i < stack->unwound.count; i++)
        vec_push(&reading->addresses,
                 perf_tasks_user_address(stack->tasks, input.space, stack->unwound.addresses[i]));
    return true;
}

bool live_stack_read(struct live_stack *stack, struct live_thread *thread, int64_t time_ns,
                     bool may_repeat)
{
    bool is_read = read_thread(stack, thread, time_ns, may_repeat);

    /* Keeping them open only saves time, and other files need descriptors too. */
    close_from(&thread->call_fd, stack->kept_fd_limit);
    close_from(&thread->stat_fd, stack->kept_fd_limit);
    return is_read;
}
