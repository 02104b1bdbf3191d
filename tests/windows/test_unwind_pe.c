/* Steps through Windows code, and at each instruction compares its stack with the calls that were
 * seen to lead there. */
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"
#include "symbols/unwind/unwind.h"
#include "symbols/unwind/unwind_pe.h"

#define LIBRARY TEST_PROGRAM("frames.dll")
#define LONGEST_INSTRUCTION 15

struct walk {
    pid_t pid;
    struct user_regs_struct registers;
    struct modules modules;
    struct address_space *space;
    struct unwind_pe source;
    struct unwinder unwinder;
    struct unwound unwound;
    struct call {
        uint64_t slot, return_address;
    } calls[16];
    size_t depth;
    uint64_t stack[2048];
};

static void end_walk(void *data)
{
    struct walk *walk = data;

    kill(walk->pid, SIGKILL);
    waitpid(walk->pid, NULL, 0);
    unwinder_finish(&walk->unwinder);
    unwind_pe_finish(&walk->source);
    address_space_release(walk->space);
    modules_finish(&walk->modules);
}

static void resume(struct walk *walk, enum __ptrace_request how)
{
    int status;

    assert_int_equal(ptrace(how, walk->pid, NULL, NULL), 0);
    waitpid(walk->pid, &status, 0);
    assert_true(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
    assert_int_equal(ptrace(PTRACE_GETREGS, walk->pid, NULL, &walk->registers), 0);
}

static struct unwind_input read_state(struct walk *walk)
{
    const struct user_regs_struct *r = &walk->registers;
    const uint64_t values[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
                               r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    struct unwind_input input = {&unwind_x86_64, .registers.pc = r->rip, .space = walk->space};
    struct iovec local = {walk->stack, sizeof(walk->stack)};
    struct iovec remote = {(void *)r->rsp, sizeof(walk->stack)};
    ssize_t size = process_vm_readv(walk->pid, &local, 1, &remote, 1, 0);

    assert_true(size > 0);
    for (unsigned i = 0; i < sizeof(values) / sizeof(*values); i++)
        unwind_registers_set(&input.registers, i, values[i]);
    input.memory = (struct unwind_memory){r->rsp, (uint8_t *)walk->stack, (size_t)size};
    return input;
}

/* Stops at the library's first instruction. Returns its base. */
static uint64_t start_walk(struct walk *walk)
{
    struct module *module = modules_get(&walk->modules, &(struct module_key){.path = LIBRARY});

    walk->pid = fork();
    if (!walk->pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(TEST_PROGRAM("load_pe"), "load_pe", LIBRARY, "1", "stop", NULL);
        _exit(1);
    }
    assert_true(walk->pid > 0);
    scratch_defer(end_walk, walk);
    waitpid(walk->pid, NULL, 0);
    resume(walk, PTRACE_CONT);

    module->same_kernel = true;
    assert_true(module_is_image(&walk->modules, module, 0));
    uint64_t base = module->image->image_base;
    address_space_map(&walk->space, (struct mapping){base, base + module->image_size, 0, module});
    unwind_pe_init(&walk->source, &walk->modules);
    vec_push(&walk->unwinder.sources, &walk->source.source);
    while (!address_space_find(walk->space, walk->registers.rip))
        resume(walk, PTRACE_SINGLESTEP);
    return base;
}

static void step(struct walk *walk)
{
    struct user_regs_struct before = walk->registers;

    resume(walk, PTRACE_SINGLESTEP);
    read_state(walk);
    uint64_t sp = walk->registers.rsp, top = walk->stack[0];
    if (sp == before.rsp - sizeof(top) && top - (before.rip + 1) < LONGEST_INSTRUCTION)
        walk->calls[walk->depth++] = (struct call){sp, top};
    else if (walk->depth && sp > walk->calls[walk->depth - 1].slot)
        walk->depth--;
}

static void every_instruction_unwinds_to_its_callers(void **state)
{
    struct walk *walk = scratch_alloc(sizeof(*walk));
    uint64_t base = start_walk(walk);
    int steps = 0;

    for (; address_space_find(walk->space, walk->registers.rip); step(walk), steps++) {
        struct unwind_input input = read_state(walk);

        unwind(&walk->unwinder, &input, &walk->unwound);
        bool agrees = walk->unwound.count == walk->depth + 1 && !walk->unwound.lacked_rules;
        for (size_t i = 0; agrees && i < walk->depth; i++)
            agrees = walk->unwound.addresses[walk->depth - i] + 1 == walk->calls[i].return_address;
        if (!agrees)
            fail_test("at %#" PRIx64 ": %zu frames, after %zu calls", input.registers.pc - base,
                      walk->unwound.count, walk->depth);
    }
    assert_between(steps, 100, 1000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(every_instruction_unwinds_to_its_callers)};

    return RUN_TESTS(tests, NULL);
}
