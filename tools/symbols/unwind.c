#include "symbols/unwind.h"

#include "symbols/x86_code.h"

void unwinder_finish(struct unwinder *unwinder)
{
    vec_finish(&unwinder->sources);
}

static const struct unwind_rule *find_rule(const struct unwinder *unwinder,
                                           const struct unwind_place *place)
{
    vec_foreach (source, &unwinder->sources) {
        const struct unwind_rule *rule = (*source)->find(*source, place);
        if (rule)
            return rule;
    }
    return NULL;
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
    if (arch != &unwind_aarch64 && !x86_may_be_return_address(input->space, pc))
        return STEP_FAILED;
    *registers = (struct unwind_registers){.pc = pc};
    unwind_registers_set(registers, arch->fp, caller_fp);
    unwind_registers_set(registers, arch->sp, fp + 2 * (uint64_t)arch->word_size);
    return STEP_DONE;
}

static enum unwind_step step_by_rule(const struct unwind_input *input,
                                     const struct unwind_place *place,
                                     const struct unwind_rule *rule,
                                     struct unwind_registers *registers)
{
    const struct unwind_arch *arch = input->arch;
    uint64_t sp = registers->values[arch->sp], pc = registers->pc, fp;

    if (rule->cfa.base == arch->fp && !unwind_registers_has(registers, arch->fp)) {
        if (!x86_find_frame_pointer(input->space, place, rule, &input->memory, sp, &fp))
            return STEP_PAST_COPY;
        unwind_registers_set(registers, arch->fp, fp);
    }
    enum unwind_step step = unwind_rule_apply(rule, arch, &input->memory, registers);
    if (step != STEP_DONE || rule->is_signal)
        return step;

    /* A leaf that keeps its return address in a register may have no frame at all. */
    uint64_t caller_sp = registers->values[arch->sp];
    return caller_sp > sp || (caller_sp == sp && registers->pc != pc) ? STEP_DONE : STEP_FAILED;
}

void unwind(const struct unwinder *unwinder, const struct unwind_input *input,
            struct unwound *result)
{
    struct unwind_registers registers = input->registers;
    struct unwind_place place = {
        .arch = input->arch,
        .mapping = address_space_find(input->space, registers.pc),
        .address = registers.pc,
        .pid = input->pid,
        .time_ns = input->time_ns,
    };

    result->count = 0;
    result->complete = result->past_copy = result->lacked_rules = false;
    do {
        const struct unwind_rule *rule = place.mapping ? find_rule(unwinder, &place) : NULL;

        /* A signal handler "returns" to the first byte of its trampoline. */
        result->addresses[result->count++] = rule && rule->is_signal ? registers.pc : place.address;
        result->lacked_rules |= !rule;
        result->complete = rule && rule->is_outermost;
        if (result->complete)
            return;

        enum unwind_step step = rule ? step_by_rule(input, &place, rule, &registers)
                                     : step_by_frame_pointer(input, &registers);
        result->past_copy = step == STEP_PAST_COPY;
        if (step != STEP_DONE)
            return;
        place.address = rule && rule->is_signal ? registers.pc : registers.pc - 1;
        place.mapping = address_space_find(input->space, place.address);
    } while (place.mapping && result->count < UNWIND_MAX_FRAMES);
}
