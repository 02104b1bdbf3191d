/* x86 cannot be decoded backwards, so the loop is found as the shortest way forwards from the
 * instruction to itself. A loop that does work carries something from one turn to the next: a sum,
 * an index or a pointer. A spin carries nothing, unless it has a `pause`, which says what it is. */
#include "record/notes/spins.h"

#include <capstone.h>

#include "util/alloc.h"

#define MAX_SEARCHED 64
#define MAX_LOOP_LENGTH 32
/* Without a `pause`. Longer ways round are mostly ones that the code can never take. */
#define MAX_PLAIN_LENGTH 16
#define MAX_PLAIN_BRANCHES 2
#define REGISTER_COUNT 16

/* A value's sources are a set of cells: registers, the flags, and slots of the stack frame, in
 * which unoptimised code keeps all its variables. */
enum {
    CELL_FLAGS = REGISTER_COUNT,
    CELL_ZERO,
    FIRST_SLOT,
    CELL_MEMORY = 31, /* any other */
};

enum effect {
    EFFECT_OTHER, /* no part of a spin */
    EFFECT_NONE,
    EFFECT_PAUSE,
    EFFECT_JUMP,
    EFFECT_BRANCH,
    EFFECT_COMPARE,
    EFFECT_MOVE,
    EFFECT_SET, /* from the flags */
    EFFECT_COMPUTE,
    EFFECT_ATOMIC,
    EFFECT_COUNT,
};

struct step {
    uint64_t at;
    int from;   /* the step that leads here */
    int length; /* of the way from the first step */
    enum effect effect;
    unsigned id;
    uint8_t operand_count;
    cs_x86_op operands[2];
};

struct flow {
    uint32_t sources[CELL_MEMORY], written;
    x86_op_mem slots[CELL_MEMORY - FIRST_SLOT];
    int slot_count;
    bool does_work;
    bool has_fixed_branch; /* which memory does not decide, and so no compiler leaves in a loop */
};

static bool is_slot(const cs_x86_op *operand)
{
    x86_reg base = operand->mem.base;

    return operand->type == X86_OP_MEM && !operand->mem.index &&
           (base == X86_REG_RSP || base == X86_REG_RBP || base == X86_REG_ESP ||
            base == X86_REG_EBP);
}

static enum effect effect_of(csh capstone, const cs_insn *instruction)
{
    const cs_x86 *x86 = &instruction->detail->x86;
    bool stores = x86->operands[0].type == X86_OP_MEM && !is_slot(&x86->operands[0]);

    switch (instruction->id) {
    case X86_INS_NOP:
    case X86_INS_CDQE:
    case X86_INS_LFENCE:
    case X86_INS_MFENCE:
        return EFFECT_NONE;
    case X86_INS_PAUSE:
        return EFFECT_PAUSE;
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_BT:
        return EFFECT_COMPARE;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVZX:
    case X86_INS_MOVSX:
    case X86_INS_MOVSXD:
    case X86_INS_LEA:
        return stores ? EFFECT_OTHER : EFFECT_MOVE;
    case X86_INS_ADD:
    case X86_INS_SUB:
    case X86_INS_INC:
    case X86_INS_DEC:
    case X86_INS_AND:
    case X86_INS_OR:
    case X86_INS_XOR:
    case X86_INS_NOT:
    case X86_INS_SHL:
    case X86_INS_SHR:
    case X86_INS_SAR:
        return stores ? EFFECT_OTHER : EFFECT_COMPUTE;
    case X86_INS_XCHG:
    case X86_INS_CMPXCHG:
    case X86_INS_BTS:
        return x86->operands[0].type == X86_OP_MEM &&
                       (instruction->id == X86_INS_XCHG || x86->prefix[0] == X86_PREFIX_LOCK)
                   ? EFFECT_ATOMIC
                   : EFFECT_OTHER;
    default:
        if (!strncmp(instruction->mnemonic, "set", 3))
            return stores ? EFFECT_OTHER : EFFECT_SET;
        if (!cs_insn_group(capstone, instruction, CS_GRP_JUMP) || *instruction->mnemonic != 'j' ||
            x86->operands[0].type != X86_OP_IMM)
            return EFFECT_OTHER;
        return instruction->id == X86_INS_JMP ? EFFECT_JUMP : EFFECT_BRANCH;
    }
}

/* Returns where the next instruction starts. */
static uint64_t decode(csh capstone, cs_insn *instruction, struct cursor code, struct step *step)
{
    uint64_t next = step->at;

    cursor_take(&code, step->at);
    if (code.failed || !cs_disasm_iter(capstone, &code.at, &code.left, &next, instruction))
        return next;
    step->effect = effect_of(capstone, instruction);
    step->id = instruction->id;
    step->operand_count = instruction->detail->x86.op_count;
    memcpy(step->operands, instruction->detail->x86.operands, sizeof(step->operands));
    return next;
}

/* A search by breadth from steps[0]. Returns the last step of the loop, or -1. */
static int find_loop(csh capstone, cs_insn *instruction, struct cursor code, struct step *steps)
{
    for (int i = 0, count = 1; i < count && steps[i].length < MAX_LOOP_LENGTH; i++) {
        uint64_t next = decode(capstone, instruction, code, &steps[i]);
        uint64_t target = (uint64_t)steps[i].operands[0].imm;
        enum effect effect = steps[i].effect;
        uint64_t ways[] = {effect == EFFECT_JUMP ? target : next, target};

        for (int way = 0; effect && way < 1 + (effect == EFFECT_BRANCH); way++) {
            int known = 0;
            while (known < count && steps[known].at != ways[way])
                known++;
            if (!known)
                return i;
            if (known == count && count < MAX_SEARCHED)
                steps[count++] =
                    (struct step){.at = ways[way], .from = i, .length = steps[i].length + 1};
        }
    }
    return -1;
}

/* -1 for any but a general register, or a part of one. */
static int register_cell(x86_reg name)
{
#define LETTERED(x)                                                                                \
    {                                                                                              \
        X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H           \
    }
#define NAMED(x)                                                                                   \
    {                                                                                              \
        X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L                                    \
    }
#define NUMBERED(n)                                                                                \
    {                                                                                              \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B                            \
    }
    static const x86_reg parts[REGISTER_COUNT][5] = {
        LETTERED(A),  LETTERED(B),  LETTERED(C),  LETTERED(D),  NAMED(SI),    NAMED(DI),
        NAMED(BP),    NAMED(SP),    NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11),
        NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
    };

    for (int cell = 0; name && cell < REGISTER_COUNT; cell++) {
        for (size_t i = 0; i < ARRAY_SIZE(*parts); i++) {
            if (parts[cell][i] == name)
                return cell;
        }
    }
    return -1;
}

static int cell_of(struct flow *flow, const cs_x86_op *operand)
{
    int slot = 0;

    if (!is_slot(operand))
        return operand->type == X86_OP_REG ? register_cell(operand->reg) : -1;
    while (slot < flow->slot_count && (flow->slots[slot].base != operand->mem.base ||
                                       flow->slots[slot].disp != operand->mem.disp))
        slot++;
    if (slot == ARRAY_SIZE(flow->slots))
        return -1;
    flow->slots[slot] = operand->mem;
    flow->slot_count += slot == flow->slot_count;
    return FIRST_SLOT + slot;
}

static uint32_t cell_sources(const struct flow *flow, int cell)
{
    return cell < 0 ? 0 : flow->sources[cell];
}

static uint32_t address_sources(const struct flow *flow, const cs_x86_op *operand)
{
    return cell_sources(flow, register_cell(operand->mem.base)) |
           cell_sources(flow, register_cell(operand->mem.index));
}

static uint32_t read_operand(struct flow *flow, const cs_x86_op *operand)
{
    int cell = cell_of(flow, operand);

    if (operand->type != X86_OP_MEM)
        return cell_sources(flow, cell);
    /* Compilers leave such ways round in walks over lists, where they can only crash. */
    flow->does_work |= cell_sources(flow, register_cell(operand->mem.base)) == 1u << CELL_ZERO;
    return address_sources(flow, operand) | (cell < 0 ? 1u << CELL_MEMORY : flow->sources[cell]);
}

static void write_cell(struct flow *flow, int cell, uint32_t sources)
{
    flow->does_work |= cell < 0;
    if (cell >= 0) {
        flow->sources[cell] = sources;
        flow->written |= 1u << cell;
    }
}

static void apply_atomic(struct flow *flow, const struct step *step, uint32_t stored)
{
    uint32_t loaded = address_sources(flow, &step->operands[0]) | 1u << CELL_MEMORY;

    /* To store what was made from the old value is to update it, and not to take a lock. */
    flow->does_work |= step->id == X86_INS_CMPXCHG && stored & 1u << CELL_MEMORY;
    if (step->id == X86_INS_XCHG)
        write_cell(flow, cell_of(flow, &step->operands[1]), loaded);
    else
        write_cell(flow, CELL_FLAGS, loaded);
    if (step->id == X86_INS_CMPXCHG)
        write_cell(flow, register_cell(X86_REG_EAX), loaded);
}

static void apply(struct flow *flow, const struct step *step)
{
    const cs_x86_op *first = &step->operands[0], *second = &step->operands[1];
    uint32_t sources = 0;

    if (step->effect == EFFECT_BRANCH)
        flow->has_fixed_branch |= flow->sources[CELL_FLAGS] < 1u << FIRST_SLOT;
    if (step->effect < EFFECT_COMPARE)
        return;
    if (step->operand_count > 1)
        sources =
            step->id == X86_INS_LEA ? address_sources(flow, second) : read_operand(flow, second);

    if (step->effect == EFFECT_ATOMIC) {
        apply_atomic(flow, step, sources);
    } else if (step->effect == EFFECT_MOVE || step->effect == EFFECT_SET) {
        write_cell(flow, cell_of(flow, first),
                   step->effect == EFFECT_SET ? flow->sources[CELL_FLAGS] : sources);
    } else {
        bool zeroes = step->id == X86_INS_XOR && first->type == X86_OP_REG &&
                      second->type == X86_OP_REG && first->reg == second->reg;
        sources = zeroes ? 1u << CELL_ZERO : sources | read_operand(flow, first);
        write_cell(flow, CELL_FLAGS, sources);
        if (step->effect == EFFECT_COMPUTE)
            write_cell(flow, cell_of(flow, first), sources);
    }
}

static bool is_spin(const struct step *steps, int last)
{
    const struct step *loop[MAX_LOOP_LENGTH];
    int length = steps[last].length + 1;
    int counts[EFFECT_COUNT] = {0};
    struct flow flow = {0};

    for (int i = length - 1, step = last; i >= 0; i--, step = steps[step].from) {
        loop[i] = &steps[step];
        counts[steps[step].effect]++;
    }
    if (counts[EFFECT_PAUSE])
        return true;
    if (length > MAX_PLAIN_LENGTH || !counts[EFFECT_BRANCH] ||
        counts[EFFECT_BRANCH] > MAX_PLAIN_BRANCHES)
        return false;
    for (int cell = 0; cell < CELL_MEMORY; cell++)
        flow.sources[cell] = 1u << cell;

    /* A value can take several turns to come back to its cell. */
    for (int turn = 0; turn < length; turn++) {
        flow.has_fixed_branch = false;
        for (int i = 0; i < length; i++)
            apply(&flow, loop[i]);
        for (int cell = 0; cell < CELL_MEMORY; cell++)
            flow.does_work |= flow.written & flow.sources[cell] & 1u << cell;
    }
    return !flow.does_work && !flow.has_fixed_branch;
}

void spin_finder_finish(struct spin_finder *finder)
{
    for (size_t i = 0; i < ARRAY_SIZE(finder->decoders); i++) {
        if (finder->decoders[i])
            cs_close(&finder->decoders[i]);
    }
}

/* 0 for any machine but x86. */
static csh decoder_for(struct spin_finder *finder, uint16_t machine)
{
    csh *capstone = &finder->decoders[machine == EM_X86_64];

    if (machine != EM_X86_64 && machine != EM_386)
        return 0;
    if (!*capstone &&
        cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, capstone) == CS_ERR_OK)
        cs_option(*capstone, CS_OPT_DETAIL, CS_OPT_ON);
    return *capstone;
}

static bool is_in_code(csh capstone, struct cursor code, size_t at)
{
    struct step steps[MAX_SEARCHED];

    if (!capstone)
        return false;
    steps[0] = (struct step){.at = at};

    cs_insn *instruction = cs_malloc(capstone);
    int last = instruction ? find_loop(capstone, instruction, code, steps) : -1;
    if (instruction)
        cs_free(instruction, 1);
    return last >= 0 && is_spin(steps, last);
}

bool spin_is_in_module(struct spin_finder *finder, struct modules *modules, struct module *module,
                       uint64_t offset)
{
    if (module->image_size) {
        const struct pe_file *image = module_image(modules, module);
        const struct pe_section *section = image ? pe_file_section_at(image, offset) : NULL;
        return section && is_in_code(decoder_for(finder, image->machine), section->bytes,
                                     offset - section->address);
    }

    const struct elf_file *binary = module_binary(modules, module);
    size_t size = 0;
    const char *bytes = binary ? elf_rawfile(binary->elf, &size) : NULL;
    return bytes && is_in_code(decoder_for(finder, binary->header.e_machine),
                               cursor_over(bytes, size), offset);
}
