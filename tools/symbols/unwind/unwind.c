#include "symbols/unwind/unwind.h"

#include "symbols/unwind/wine_frame.h"
#include "symbols/unwind/x86_code.h"

void unwinder_finish(struct unwinder *unwinder)
{
    vec_finish(&unwinder->sources);
}

static const struct unwind_rule *find_rule(const struct unwinder *unwinder,
                                           const struct unwind_frame *frame)
{
    vec_foreach (source, &unwinder->sources) {
        const struct unwind_rule *rule = (*source)->find(*source, frame);
        if (rule)
            return rule;
    }
    return NULL;
}

/* A signal handler "returns" to the first byte of its trampoline, and the table of the 32-bit
 * vdso's does not cover the byte before that. */
static const struct unwind_rule *find_rule_or_trampoline(const struct unwinder *unwinder,
                                                         const struct unwind_frame *frame,
                                                         uint64_t pc)
{
    const struct unwind_rule *rule = frame->mapping ? find_rule(unwinder, frame) : NULL;

    if (rule || !frame->mapping || !frame->is_caller)
        return rule;

    struct unwind_frame returned = *frame;
    returned.address = pc;
    rule = find_rule(unwinder, &returned);
    return rule && rule->is_signal ? rule : NULL;
}

static bool is_x86(const struct unwind_arch *arch)
{
    return arch == &unwind_x86_64 || arch == &unwind_i386;
}

/* Takes the word at the stack pointer, if it is surely a return address. */
static bool pop_return_address(const struct unwind_input *input, struct unwind_registers *registers)
{
    const struct unwind_arch *arch = input->arch;
    uint64_t *sp = &registers->values[arch->sp], pc;

    if (!is_x86(arch) || !unwind_memory_read(&input->memory, *sp, arch->word_size, &pc) ||
        !x86_is_return_address(input->space, pc))
        return false;
    *sp += arch->word_size;
    registers->pc = pc;
    return true;
}

/* Code without a frame pointer keeps anything in that register, so all that can be is checked. */
static enum unwind_step step_by_frame_pointer(const struct unwind_input *input,
                                              struct unwind_registers *registers)
{
    const struct unwind_arch *arch = input->arch;
    uint64_t fp = registers->values[arch->fp], caller_fp, pc;

    if (!arch->has_frame_records || !unwind_registers_has(registers, arch->fp) ||
        fp < registers->values[arch->sp] || fp % arch->word_size ||
        !unwind_memory_read(&input->memory, fp, arch->word_size, &caller_fp) ||
        !unwind_memory_read(&input->memory, fp + arch->word_size, arch->word_size, &pc))
        return STEP_FAILED;

    pc &= arch->address_mask;
    if (is_x86(arch) && !x86_may_be_return_address(input->space, pc))
        return STEP_FAILED;
    *registers = (struct unwind_registers){.pc = pc};
    unwind_registers_set(registers, arch->fp, caller_fp);
    unwind_registers_set(registers, arch->sp, fp + 2 * (uint64_t)arch->word_size);
    return STEP_DONE;
}

static enum unwind_step step_by_rule(const struct unwind_input *input,
                                     const struct unwind_frame *frame,
                                     const struct unwind_rule *rule,
                                     struct unwind_registers *registers)
{
    const struct unwind_arch *arch = input->arch;
    uint64_t sp = registers->values[arch->sp], pc = registers->pc, fp;

    if (rule->cfa.base == arch->fp && !unwind_registers_has(registers, arch->fp)) {
        if (!x86_find_frame_pointer(input->space, frame, rule, &input->memory, sp, &fp))
            return STEP_PAST_COPY;
        unwind_registers_set(registers, arch->fp, fp);
    }
    enum unwind_step step = unwind_rule_apply(rule, arch, &input->memory, registers);
    if (step != STEP_DONE || rule->is_signal)
        return step;

    /* glibc's i386 memcpy() pushes a register that its table does not mention. */
    if (arch == &unwind_i386 && !frame->is_caller &&
        !address_space_find(input->space, registers->pc))
        pop_return_address(input, registers);

    /* A leaf that keeps its return address in a register may have no frame at all. */
    uint64_t caller_sp = registers->values[arch->sp];
    return caller_sp > sp || (caller_sp == sp && registers->pc != pc) ? STEP_DONE : STEP_FAILED;
}

static enum unwind_step step_without_rule(const struct unwind_input *input,
                                          const struct unwind_frame *frame,
                                          struct unwind_registers *registers)
{
    if (!frame->is_caller && x86_is_about_to_return(input->space, registers->pc) &&
        pop_return_address(input, registers))
        return STEP_DONE;
    return step_by_frame_pointer(input, registers);
}

/* Wine's Unix side has a stack of its own, and so may a signal handler. */
static void follow_to_other_stack(struct unwind_input *input, uint64_t sp)
{
    if (sp - input->memory.start < input->memory.size)
        return;
    input->memory = input->read_stack ? input->read_stack(input->user, sp)
                                      : (struct unwind_memory){.start = sp};
}

static enum unwind_step step(struct unwind_input *input, const struct unwind_frame *frame,
                             const struct unwind_rule *rule)
{
    struct unwind_registers *registers = &input->registers;

    if (!rule)
        return step_without_rule(input, frame, registers);

    enum unwind_step outcome =
        rule->is_wine_dispatcher
            ? wine_leave_dispatcher(&input->memory, frame->is_caller, registers)
            : step_by_rule(input, frame, rule, registers);
    if (outcome == STEP_DONE && (rule->is_wine_dispatcher || rule->is_signal))
        follow_to_other_stack(input, registers->values[input->arch->sp]);
    return outcome;
}

void unwind(const struct unwinder *unwinder, const struct unwind_input *input,
            struct unwound *result)
{
    struct unwind_input walk = *input;
    struct unwind_frame frame = {
        .arch = input->arch,
        .mapping = address_space_find(input->space, walk.registers.pc),
        .address = walk.registers.pc,
        .pid = input->pid,
        .time_ns = input->time_ns,
    };

    result->count = 0;
    result->complete = result->past_copy = result->lacked_rules = result->lacked_elf_rules = false;
    do {
        const struct unwind_rule *rule =
            find_rule_or_trampoline(unwinder, &frame, walk.registers.pc);

        result->addresses[result->count++] =
            rule && rule->is_signal ? walk.registers.pc : frame.address;
        result->lacked_rules |= !rule;
        result->lacked_elf_rules |= !rule && frame.mapping && frame.mapping->module->binary;
        result->complete = rule && rule->is_outermost;
        if (result->complete)
            return;

        enum unwind_step outcome = step(&walk, &frame, rule);
        result->past_copy = outcome == STEP_PAST_COPY && walk.memory.size;
        if (outcome != STEP_DONE)
            return;
        frame.is_caller = !rule || !rule->is_signal;
        frame.address = walk.registers.pc - frame.is_caller;
        if (!frame.mapping || frame.address < frame.mapping->start ||
            frame.address >= frame.mapping->end)
            frame.mapping = address_space_find(input->space, frame.address);
    } while (frame.mapping && result->count < UNWIND_MAX_FRAMES);
}
