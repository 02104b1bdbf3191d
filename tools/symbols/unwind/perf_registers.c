#include "symbols/unwind/perf_registers.h"

#include "util/alloc.h"

/* Indices in a sample, from each architecture's <asm/perf_regs.h>. */
enum {
    X86_AX,
    X86_BX,
    X86_CX,
    X86_DX,
    X86_SI,
    X86_DI,
    X86_BP,
    X86_SP,
    X86_IP,
    X86_R8 = 16,
    ARM_PC = 15,
    ARM64_PC = 32,
};

struct layout {
    const struct unwind_arch *arch;
    uint8_t pc;
    const uint8_t *indices; /* by DWARF number; NULL where the two agree */
};

static const uint8_t x86_64_indices[] = {
    X86_AX,     X86_DX,     X86_CX,     X86_BX,     X86_SI,     X86_DI,
    X86_BP,     X86_SP,     X86_R8,     X86_R8 + 1, X86_R8 + 2, X86_R8 + 3,
    X86_R8 + 4, X86_R8 + 5, X86_R8 + 6, X86_R8 + 7, X86_IP,
};
static const uint8_t i386_indices[] = {
    X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_IP,
};

enum perf_cpu_family perf_cpu_family(const char *machine)
{
    if (!strcmp(machine, "x86_64") || (strlen(machine) == 4 && !strcmp(machine + 2, "86")))
        return PERF_CPU_X86;
    if (!strcmp(machine, "aarch64") || !strcmp(machine, "arm64"))
        return PERF_CPU_ARM64;
    return strncmp(machine, "arm", 3) ? PERF_CPU_OTHER : PERF_CPU_ARM;
}

static struct layout find_layout(enum perf_cpu_family family, bool is_64_bit)
{
    switch (family) {
    case PERF_CPU_X86:
        return is_64_bit ? (struct layout){&unwind_x86_64, X86_IP, x86_64_indices}
                         : (struct layout){&unwind_i386, X86_IP, i386_indices};
    case PERF_CPU_ARM64:
        return (struct layout){is_64_bit ? &unwind_aarch64 : NULL, ARM64_PC, NULL};
    case PERF_CPU_ARM:
        return (struct layout){&unwind_arm, ARM_PC, NULL};
    default:
        return (struct layout){0};
    }
}

uint64_t perf_register_mask(enum perf_cpu_family family)
{
    struct layout layout = find_layout(family, sizeof(void *) == 8);
    uint64_t mask = layout.arch ? 1ull << layout.pc : 0;

    for (unsigned i = 0; layout.arch && i < layout.arch->register_count; i++)
        mask |= 1ull << (layout.indices ? layout.indices[i] : i);
    return mask;
}

/* Sets those of `values` that the sample has, by their indices. */
static void read_registers(const struct perf_sample *sample, uint64_t values[static 64])
{
    uint64_t word_mask = sample->register_abi == PERF_SAMPLE_REGS_ABI_32 ? UINT32_MAX : UINT64_MAX;
    struct cursor cursor = sample->registers;

    for (uint64_t left = sample->register_mask; left; left &= left - 1)
        values[__builtin_ctzll(left)] = cursor_u64(&cursor) & word_mask;
}

bool perf_unwind_input(struct unwind_input *input, enum perf_cpu_family family,
                       const struct perf_record *record)
{
    const struct perf_sample *sample = &record->sample;
    struct layout layout = find_layout(family, sample->register_abi == PERF_SAMPLE_REGS_ABI_64);
    uint64_t values[64];

    if (!sample->register_abi || !layout.arch || !(sample->register_mask >> layout.pc & 1))
        return false;
    read_registers(sample, values);
    *input =
        (struct unwind_input){.arch = layout.arch, .pid = record->pid, .time_ns = record->time_ns};
    for (unsigned i = 0; i < layout.arch->register_count; i++) {
        unsigned index = layout.indices ? layout.indices[i] : i;
        if (sample->register_mask >> index & 1)
            unwind_registers_set(&input->registers, i, values[index]);
    }
    input->registers.pc = values[layout.pc];
    input->memory = (struct unwind_memory){input->registers.values[layout.arch->sp],
                                           sample->stack.at, sample->stack.left};
    return unwind_registers_has(&input->registers, layout.arch->sp);
}
