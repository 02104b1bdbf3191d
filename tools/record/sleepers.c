#include "record/sleepers.h"

#include <errno.h>
#include <sys/uio.h>

#include "record/proc.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/time.h"

/* With the drain's tick, this catches sleeps from about 5 ms on. */
#define MIN_SLEEP_NS (3 * NS_PER_MS)
#define USUAL_STACK_SIZE (16u << 10)
#define LARGEST_STACK_SIZE (1u << 20)

struct sleeper {
    struct noted_thread thread;
    int64_t since_ns;
    int64_t read_ns; /* when its stack had been read; 0 before */
    place_list places;
    bool is_cut;
};

void sleepers_init(struct sleepers *sleepers, const struct unwinder *unwinder,
                   struct perf_tasks *tasks, struct notes_writer *notes)
{
    *sleepers = (struct sleepers){.unwinder = unwinder, .tasks = tasks, .notes = notes};
    sleepers->stack = xcalloc(LARGEST_STACK_SIZE, 1);
}

/* Writes its stack if it was still asleep after that was read. The last sleeper takes its place. */
static void retire(struct sleepers *sleepers, size_t index, int64_t asleep_until_ns)
{
    struct sleeper *sleeper = &sleepers->waiting.items[index];
    const struct sleeper *last = vec_last(&sleepers->waiting);

    if (sleeper->places.count && sleeper->read_ns < asleep_until_ns)
        notes_add_sleep(sleepers->notes, sleeper->since_ns, sleeper->thread, sleeper->places.items,
                        sleeper->places.count, sleeper->is_cut);
    vec_finish(&sleeper->places);
    map_put(&sleepers->indices, (uint32_t)last->thread.tid, 0, (uint32_t)index + 1);
    map_put(&sleepers->indices, (uint32_t)sleeper->thread.tid, 0, 0);
    *sleeper = *last;
    sleepers->waiting.count--;
}

static void forget_all(struct sleepers *sleepers)
{
    while (sleepers->waiting.count)
        retire(sleepers, 0, 0);
}

void sleepers_finish(struct sleepers *sleepers)
{
    forget_all(sleepers);
    vec_finish(&sleepers->waiting);
    map_finish(&sleepers->indices);
    free(sleepers->stack);
}

void sleepers_apply(struct sleepers *sleepers, const struct perf_record *record)
{
    if (record->type == PERF_RECORD_LOST)
        forget_all(sleepers);
    if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_EXIT)
        return;

    bool leaves = record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    bool enters = record->type == PERF_RECORD_SWITCH && !leaves;
    uint32_t number = map_get(&sleepers->indices, (uint32_t)record->tid, 0);

    if (number)
        retire(sleepers, number - 1, enters ? record->time_ns : 0);
    if (leaves && !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
        vec_push(&sleepers->waiting, (struct sleeper){.thread = {record->pid, record->tid},
                                                      .since_ns = record->time_ns});
        map_put(&sleepers->indices, (uint32_t)record->tid, 0, (uint32_t)sleepers->waiting.count);
    }
}

void sleepers_confirm(struct sleepers *sleepers, int64_t seen_ns)
{
    for (size_t i = sleepers->waiting.count; i-- > 0;) {
        int64_t read_ns = sleepers->waiting.items[i].read_ns;
        if (read_ns && read_ns < seen_ns)
            retire(sleepers, i, seen_ns);
    }
}

static void warn_if_forbidden(struct sleepers *sleepers, pid_t pid)
{
    char scope[8];

    if ((errno != EACCES && errno != EPERM) || sleepers->warned || !proc_is_alive(pid))
        return;
    sleepers->warned = true;
    proc_read(scope, sizeof(scope), "/proc/sys/kernel/yama/ptrace_scope");
    message("process %d: reading its memory is forbidden, so its sleeps have no stacks%s", (int)pid,
            *scope > '0' ? "; to allow it, run: sudo sysctl kernel.yama.ptrace_scope=0" : "");
}

/* The file ends in the stack pointer and the program counter, or else reads "running". */
static bool read_registers(struct sleepers *sleepers, struct noted_thread thread, uint64_t *sp,
                           uint64_t *pc)
{
    char text[256];

    if (proc_read(text, sizeof(text), "/proc/%d/task/%d/syscall", thread.pid, thread.tid) < 0)
        warn_if_forbidden(sleepers, thread.pid);

    *sp = *pc = 0;
    for (char *field = text; (field = strstr(field, " 0x"));) {
        *sp = *pc;
        *pc = strtoull(field, &field, 16);
    }
    return *sp && *pc;
}

static const struct unwind_arch *arch_at(const struct address_space *space, uint64_t pc)
{
    static const struct unwind_arch *const arches[] = {&unwind_x86_64, &unwind_i386,
                                                       &unwind_aarch64, &unwind_arm};
    const struct mapping *mapping = address_space_find(space, pc);
    const struct elf_file *binary = mapping ? mapping->module->binary : NULL;

    for (size_t i = 0; binary && i < ARRAY_SIZE(arches); i++) {
        if (arches[i]->machine == binary->header.e_machine)
            return arches[i];
    }
    return &unwind_x86_64; /* with no tables and no frame pointer, any gives the one frame */
}

/* Returns whether there may be more stack than that. A read stops at the end of the mapping. */
static bool unwind_copy(struct sleepers *sleepers, struct unwind_input *input, size_t size)
{
    uint64_t sp = input->registers.values[input->arch->sp];
    struct iovec local = {sleepers->stack, size}, remote = {(void *)(uintptr_t)sp, size};
    ssize_t got = process_vm_readv(input->pid, &local, 1, &remote, 1, 0);

    if (got < 0)
        warn_if_forbidden(sleepers, input->pid);
    input->memory = (struct unwind_memory){sp, sleepers->stack, (size_t)MAX(got, 0)};
    unwind(sleepers->unwinder, input, &sleepers->unwound);
    return sleepers->unwound.past_copy && input->memory.size == size;
}

static void read_stack(struct sleepers *sleepers, struct sleeper *sleeper)
{
    struct unwind_input input = {
        .space = perf_tasks_space(sleepers->tasks, sleeper->thread.pid),
        .pid = sleeper->thread.pid,
        .time_ns = sleeper->since_ns,
    };
    uint64_t sp;

    if (!read_registers(sleepers, sleeper->thread, &sp, &input.registers.pc))
        return;
    input.arch = arch_at(input.space, input.registers.pc);
    unwind_registers_set(&input.registers, input.arch->sp, sp);
    for (size_t size = USUAL_STACK_SIZE;
         size <= LARGEST_STACK_SIZE && unwind_copy(sleepers, &input, size);)
        size *= 8;

    sleeper->is_cut = !sleepers->unwound.complete;
    for (size_t i = 0; i < sleepers->unwound.count; i++)
        vec_push(&sleeper->places, perf_tasks_user_place(sleepers->tasks, input.space,
                                                         sleepers->unwound.addresses[i]));
}

void sleepers_read(struct sleepers *sleepers)
{
    int64_t now_ns = time_now_ns(CLOCK_MONOTONIC);

    vec_foreach (sleeper, &sleepers->waiting) {
        if (!sleeper->read_ns && now_ns - sleeper->since_ns >= MIN_SLEEP_NS) {
            read_stack(sleepers, sleeper);
            sleeper->read_ns = time_now_ns(CLOCK_MONOTONIC);
        }
    }
}
