/* Steps a program one instruction at a time, and at each compares its stack with libdw's. */
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"
#include "symbols/modules/perf_tasks.h"
#include "symbols/unwind/unwind.h"
#include "symbols/unwind/unwind_elf.h"

#define STEPS 6000

struct target {
    const char *program;
    const struct unwind_arch *arch;
};

struct walk {
    pid_t pid;
    Dwfl *dwfl;
    struct modules modules;
    struct perf_tasks tasks;
    struct unwind_elf source;
    struct unwinder unwinder;
    struct unwound ours, theirs;
    uint8_t stack[1 << 15];
};

static void end_walk(void *data)
{
    struct walk *walk = data;

    kill(walk->pid, SIGKILL);
    waitpid(walk->pid, NULL, 0);
    dwfl_end(walk->dwfl);
    unwinder_finish(&walk->unwinder);
    unwind_elf_finish(&walk->source);
    perf_tasks_finish(&walk->tasks);
    modules_finish(&walk->modules);
}

static void map_code(struct walk *walk)
{
    char line[4096], *at;
    FILE *maps = fopen(scratch_printf("/proc/%d/maps", walk->pid), "r");

    while (maps && fgets(line, sizeof(line), maps)) {
        struct perf_record record = {.type = PERF_RECORD_MMAP, .pid = walk->pid};
        struct perf_mapping *mapping = &record.mapping;

        line[strcspn(line, "\n")] = '\0';
        mapping->start = strtoull(line, &at, 16);
        mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
        mapping->offset = strtoull(at + 5, NULL, 16);
        mapping->key.path = strpbrk(line, "/[");
        if (at[3] == 'x' && mapping->key.path)
            module_open_live(perf_tasks_apply(&walk->tasks, &record), walk->pid, mapping->start,
                             mapping->start + mapping->size);
    }
    if (maps)
        fclose(maps);
}

static int find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word crc, char **path)
{
    return -1;
}

static void start_walk(struct walk *walk, const char *program)
{
    static const Dwfl_Callbacks callbacks = {dwfl_linux_proc_find_elf, find_no_debug_file};
    int status;

    walk->pid = fork();
    if (!walk->pid) {
        setenv("LD_BIND_NOW", "1", 1);
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(program, program, "crash", "19", "sort", "100000", NULL);
        _exit(1);
    }
    assert_true(walk->pid > 0);
    scratch_defer(end_walk, walk);
    waitpid(walk->pid, &status, 0);
    ptrace(PTRACE_CONT, walk->pid, NULL, NULL);
    waitpid(walk->pid, &status, 0);
    assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);

    walk->dwfl = dwfl_begin(&callbacks);
    assert_int_equal(dwfl_linux_proc_report(walk->dwfl, walk->pid), 0);
    assert_int_equal(dwfl_report_end(walk->dwfl, NULL, NULL), 0);
    assert_int_equal(dwfl_linux_proc_attach(walk->dwfl, walk->pid, true), 0);
    perf_tasks_init(&walk->tasks, &walk->modules);
    unwind_elf_init(&walk->source, &walk->modules, UNWIND_EH_FRAME);
    vec_push(&walk->unwinder.sources, &walk->source.source);
    map_code(walk);
}

static int add_frame(Dwfl_Frame *frame, void *data)
{
    struct unwound *stack = data;
    Dwarf_Addr pc;
    bool is_exact;

    if (stack->count == UNWIND_MAX_FRAMES || !dwfl_frame_pc(frame, &pc, &is_exact))
        return DWARF_CB_ABORT;
    stack->addresses[stack->count++] = pc - !is_exact;
    return DWARF_CB_OK;
}

static struct unwind_input read_state(struct walk *walk, const struct unwind_arch *arch)
{
    struct unwind_input input = {arch, .space = perf_tasks_space(&walk->tasks, walk->pid)};
    struct user_regs_struct r;

    assert_int_equal(ptrace(PTRACE_GETREGS, walk->pid, NULL, &r), 0);
    const uint64_t wide[17] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                               r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    const uint64_t narrow[17] = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip};
    for (unsigned i = 0; i < arch->register_count; i++)
        unwind_registers_set(&input.registers, i, arch->word_size == 8 ? wide[i] : narrow[i]);
    input.registers.pc = r.rip;

    struct iovec local = {walk->stack, sizeof(walk->stack)};
    struct iovec remote = {(void *)r.rsp, sizeof(walk->stack)};
    ssize_t size = process_vm_readv(walk->pid, &local, 1, &remote, 1, 0);
    assert_true(size > 0);
    input.memory = (struct unwind_memory){r.rsp, walk->stack, (size_t)size};
    return input;
}

static const char *describe(const struct walk *walk, const struct unwound *stack, size_t index)
{
    Dwarf_Addr start = 0, pc = index < stack->count ? stack->addresses[index] : 0;
    const char *name = dwfl_module_info(dwfl_addrmodule(walk->dwfl, pc), NULL, &start, NULL, NULL,
                                        NULL, NULL, NULL);

    return scratch_printf("%s+%#" PRIx64, name ? name : "", pc - start);
}

/* On i386, libdw stops at main(), whose frame is realigned. */
static void assert_leads_the_same_way(const struct walk *walk)
{
    for (size_t i = 0; i < walk->ours.count && i < walk->theirs.count; i++) {
        if (walk->ours.addresses[i] == walk->theirs.addresses[i])
            continue;
        for (size_t j = 0; j < walk->ours.count || j < walk->theirs.count; j++)
            print_error("%s, libdw %s\n", describe(walk, &walk->ours, j),
                        describe(walk, &walk->theirs, j));
        fail_test("frame %zu differs", i);
    }
}

static void every_instruction_unwinds_as_in_libdw(void **state)
{
    const struct target *target = *state;
    struct walk *walk = scratch_alloc(sizeof(*walk));
    int complete = 0, compared = 0;

    start_walk(walk, target->program);
    for (int step = 0; step < STEPS; step++) {
        struct unwind_input input = read_state(walk, target->arch);

        walk->theirs.count = 0;
        dwfl_getthread_frames(walk->dwfl, walk->pid, add_frame, &walk->theirs);
        unwind(&walk->unwinder, &input, &walk->ours);
        complete += walk->ours.complete;

        /* Where a table is missing or wrong, libdw guesses or gives up. */
        if (!walk->ours.lacked_rules && walk->theirs.count > 2) {
            compared++;
            assert_leads_the_same_way(walk);
            assert_true(walk->ours.count >= walk->theirs.count);

            /* This is all that is known of a sleeper. Its stack may be cut, but not wrong. */
            input.registers.known = 1u << target->arch->sp;
            unwind(&walk->unwinder, &input, &walk->ours);
            assert_leads_the_same_way(walk);
        }
        assert_int_equal(ptrace(PTRACE_SINGLESTEP, walk->pid, NULL, NULL), 0);
        waitpid(walk->pid, NULL, 0);
    }
    assert_between(complete, 0.99 * STEPS, STEPS);
    assert_between(compared, 0.9 * STEPS, STEPS);
}

#define TEST_PROGRAM_ON(name, arch)                                                                \
    TEST_WITH(every_instruction_unwinds_as_in_libdw, name,                                         \
              &((struct target){TEST_PROGRAM(name), &(arch)}))

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_PROGRAM_ON("workload", unwind_x86_64),
        TEST_PROGRAM_ON("workload_frame_pointers", unwind_x86_64),
        TEST_PROGRAM_ON("workload32", unwind_i386),
    };

    return RUN_TESTS(tests, NULL);
}
