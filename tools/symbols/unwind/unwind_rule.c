#include "symbols/unwind/unwind_rule.h"

#include <dwarf.h>

#include "util/alloc.h"
#include "util/cursor.h"

#define WIDE_WORD 8

/* On AArch64 the mask removes the signature that pointer authentication adds to a return address,
 * and on ARM the bit that marks Thumb code. */
const struct unwind_arch unwind_x86_64 = {EM_X86_64, 8, 17, 7, 6, true, UINT64_MAX};
const struct unwind_arch unwind_i386 = {EM_386, 4, 9, 4, 5, true, UINT32_MAX};
const struct unwind_arch unwind_aarch64 = {EM_AARCH64, 8, 32, 31, 29, true, (1ull << 48) - 1};
const struct unwind_arch unwind_arm = {EM_ARM, 4, 16, 13, 11, false, UINT32_MAX - 1};

struct evaluator {
    const struct unwind_arch *arch;
    const struct unwind_memory *memory;
    const struct unwind_registers *registers;
    uint64_t cfa;
    uint64_t stack[16];
    size_t depth;
    enum unwind_step result;
};

bool unwind_memory_read(const struct unwind_memory *memory, uint64_t address, size_t size,
                        uint64_t *value)
{
    struct cursor cursor = cursor_over(memory->bytes, memory->size);

    cursor_take(&cursor, address - memory->start);
    *value = size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
    return !cursor.failed;
}

static uint64_t fail(struct evaluator *evaluator, enum unwind_step reason)
{
    if (evaluator->result == STEP_DONE)
        evaluator->result = reason;
    return 0;
}

static uint64_t to_word(const struct evaluator *evaluator, uint64_t value)
{
    return evaluator->arch->word_size == 8 ? value : (uint32_t)value;
}

static uint64_t load(struct evaluator *evaluator, uint64_t address)
{
    uint64_t value;

    if (unwind_memory_read(evaluator->memory, address, evaluator->arch->word_size, &value))
        return value;
    return fail(evaluator, address >= evaluator->memory->start ? STEP_PAST_COPY : STEP_FAILED);
}

static uint64_t get_register(struct evaluator *evaluator, uint64_t number)
{
    if (number == UNWIND_CFA)
        return evaluator->cfa;
    if (!unwind_registers_has(evaluator->registers, number))
        return fail(evaluator, STEP_FAILED);
    return evaluator->registers->values[number];
}

static uint64_t pop(struct evaluator *evaluator)
{
    return evaluator->depth ? evaluator->stack[--evaluator->depth] : fail(evaluator, STEP_FAILED);
}

static uint64_t binary_operation(struct evaluator *evaluator, uint8_t atom)
{
    uint64_t right = pop(evaluator), left = pop(evaluator);

    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(evaluator, STEP_FAILED);
    }
}

/* The operations of PLT entries, signal frames and realigned stacks. Each gives one value. */
static uint64_t operation(struct evaluator *evaluator, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return (uint64_t)op->atom - DW_OP_lit0;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return get_register(evaluator, (uint64_t)op->atom - DW_OP_breg0) + op->number;
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return op->number;

    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        return evaluator->cfa;
    case DW_OP_bregx:
        return get_register(evaluator, op->number) + op->number2;
    case DW_OP_deref:
        return load(evaluator, pop(evaluator));
    case DW_OP_plus_uconst:
        return pop(evaluator) + op->number;
    default:
        return binary_operation(evaluator, op->atom);
    }
}

/* The value, or its address if it is in memory. */
static uint64_t locate(struct evaluator *evaluator, const struct unwind_value *value)
{
    if (!value->expression)
        return to_word(evaluator, get_register(evaluator, value->base) + (uint64_t)value->offset);

    evaluator->depth = 0;
    for (size_t i = 0; i < value->expression_length; i++) {
        if (value->expression[i].atom == DW_OP_drop) {
            pop(evaluator);
            continue;
        }
        uint64_t result = to_word(evaluator, operation(evaluator, &value->expression[i]));
        if (evaluator->depth == ARRAY_SIZE(evaluator->stack))
            return fail(evaluator, STEP_FAILED);
        evaluator->stack[evaluator->depth++] = result;
    }
    return pop(evaluator);
}

static enum unwind_step restore(struct evaluator *evaluator, const struct unwind_saved *saved,
                                struct unwind_registers *caller)
{
    evaluator->result = STEP_DONE;
    uint64_t value = locate(evaluator, &saved->value);

    if (saved->value.in_memory) {
        /* In an epilogue gcc's tables still point at slots that have been popped. The register
         * then holds the caller's value already. */
        if (evaluator->result == STEP_DONE && value < evaluator->memory->start)
            return STEP_DONE;
        value = load(evaluator, value);
    }
    if (evaluator->result == STEP_DONE)
        unwind_registers_set(caller, saved->number, value);
    else
        caller->known &= ~(1u << saved->number);
    return evaluator->result;
}

static bool is_near_cfa(const struct unwind_value *value)
{
    return value->in_memory && !value->expression && value->base == UNWIND_CFA &&
           value->offset <= -WIDE_WORD && value->offset > INT16_MIN;
}

void unwind_rule_prepare(struct unwind_rule *rule)
{
    bool is_plain = !rule->cfa.expression && !rule->cfa.in_memory, saves_return = false;
    int64_t reach = 0;

    for (size_t i = 0; is_plain && i < rule->saved_count; i++) {
        is_plain = is_near_cfa(&rule->saved[i].value);
        saves_return |= rule->saved[i].number == rule->return_register;
        reach = is_plain ? MAX(reach, -rule->saved[i].value.offset) : 0;
    }
    rule->plain_reach = is_plain && saves_return ? (uint16_t)reach : 0;
}

/* Nearly every frame goes this way, which checks the copy's bounds once. */
static bool apply_plain(const struct unwind_rule *rule, const struct unwind_arch *arch,
                        const struct unwind_memory *memory, struct unwind_registers *registers)
{
    if (!rule->plain_reach || arch->word_size != WIDE_WORD ||
        !unwind_registers_has(registers, rule->cfa.base))
        return false;

    uint64_t cfa = registers->values[rule->cfa.base] + (uint64_t)rule->cfa.offset;
    if (cfa - memory->start < rule->plain_reach || cfa - memory->start > memory->size)
        return false;

    const uint8_t *frame = memory->bytes + (cfa - memory->start);
    unwind_registers_set(registers, arch->sp, cfa);
    for (const struct unwind_saved *saved = rule->saved; saved < rule->saved + rule->saved_count;
         saved++) {
        uint64_t value;
        memcpy(&value, frame + saved->value.offset, sizeof(value));
        unwind_registers_set(registers, saved->number, value);
    }
    registers->pc = registers->values[rule->return_register] & arch->address_mask;
    return true;
}

static enum unwind_step apply_any(const struct unwind_rule *rule, const struct unwind_arch *arch,
                                  const struct unwind_memory *memory,
                                  struct unwind_registers *registers)
{
    struct evaluator evaluator = {.arch = arch, .memory = memory, .registers = registers};
    struct unwind_registers caller = *registers;

    evaluator.cfa = locate(&evaluator, &rule->cfa);
    if (rule->cfa.in_memory)
        evaluator.cfa = load(&evaluator, evaluator.cfa);
    if (evaluator.result != STEP_DONE)
        return evaluator.result;

    unwind_registers_set(&caller, arch->sp, evaluator.cfa);
    for (size_t i = 0; i < rule->saved_count; i++) {
        enum unwind_step step = restore(&evaluator, &rule->saved[i], &caller);
        if (step != STEP_DONE && rule->saved[i].number == rule->return_register)
            return step;
    }
    if (!unwind_registers_has(&caller, rule->return_register))
        return STEP_FAILED;
    caller.pc = caller.values[rule->return_register] & arch->address_mask;
    *registers = caller;
    return STEP_DONE;
}

enum unwind_step unwind_rule_apply(const struct unwind_rule *rule, const struct unwind_arch *arch,
                                   const struct unwind_memory *memory,
                                   struct unwind_registers *registers)
{
    return apply_plain(rule, arch, memory, registers) ? STEP_DONE
                                                      : apply_any(rule, arch, memory, registers);
}
