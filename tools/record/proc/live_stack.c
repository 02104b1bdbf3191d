#include "record/proc/live_stack.h"

#include <errno.h>

#include "record/proc/proc.h"
#include "util/alloc.h"
#include "util/message.h"

#define USUAL_STACK_SIZE (16u << 10)
#define LARGEST_STACK_SIZE (1u << 20)

void live_stack_init(struct live_stack *stack, const struct unwinder *unwinder,
                     struct perf_tasks *tasks)
{
    *stack = (struct live_stack){.unwinder = unwinder, .tasks = tasks};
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

bool live_stack_read(struct live_stack *stack, pid_t pid, pid_t tid, int *call_fd, int64_t time_ns,
                     struct sleep_reading *reading)
{
    struct unwind_input input = {
        .space = perf_tasks_space(stack->tasks, pid),
        .pid = pid,
        .time_ns = time_ns,
    };
    struct system_call call;

    if (*call_fd < 0)
        *call_fd = system_call_open(pid, tid);
    if (*call_fd < 0 || !system_call_read(&call, *call_fd)) {
        warn_if_forbidden(stack, pid, tid);
        return false;
    }
    input.arch = arch_at(input.space, call.pc);
    input.registers.pc = call.pc;
    unwind_registers_set(&input.registers, input.arch->sp, call.sp);
    stack->tid = tid;
    unwind_live(stack, &input);
    system_call_explain(&call, input.arch, pid, tid, &reading->reason);

    reading->is_cut = !stack->unwound.complete;
    reading->addresses.count = 0;
    for (size_t i = 0; i < stack->unwound.count; i++)
        vec_push(&reading->addresses,
                 perf_tasks_user_address(stack->tasks, input.space, stack->unwound.addresses[i]));
    return true;
}
