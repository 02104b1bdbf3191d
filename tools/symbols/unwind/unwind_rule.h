/* How to get from one frame's registers to its caller's, and the interface through which the
 * unwinder asks for that. Registers go by their DWARF numbers. */
#pragma once

#include "symbols/modules/address_space.h"

#define UNWIND_REGISTER_COUNT 32

struct unwind_arch {
    uint16_t machine; /* as in an ELF header */
    uint8_t word_size;
    uint8_t register_count;
    uint8_t sp, fp;
    bool has_frame_records; /* `fp` may point at the caller's, followed by the return address */
    uint64_t address_mask;
};

extern const struct unwind_arch unwind_x86_64, unwind_i386, unwind_aarch64, unwind_arm;

struct unwind_registers {
    uint64_t pc;
    uint64_t values[UNWIND_REGISTER_COUNT];
    uint32_t known; /* a bit for each of `values` */
};

/* A copy of the top of a thread's stack. */
struct unwind_memory {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
};

/* Stands for the canonical frame address, which is the caller's stack pointer. */
#define UNWIND_CFA UINT8_MAX

/* Register `base` plus `offset`, or else the result of a DWARF expression. */
struct unwind_value {
    uint8_t base;
    bool in_memory; /* the value is the word at that address */
    int64_t offset;
    const Dwarf_Op *expression;
    size_t expression_length;
};

struct unwind_rule {
    bool is_outermost; /* the thread's entry, which has no caller */
    bool is_signal;    /* the "caller" was interrupted, so its address is not a return address */
    bool is_wine_dispatcher; /* the rest does not apply; see wine_frame.h */
    uint8_t return_register;
    uint8_t saved_count;
    uint16_t plain_reach; /* if all that it saves is within this many bytes below the CFA; or 0 */
    struct unwind_value cfa;
    struct unwind_saved {
        uint8_t number;
        struct unwind_value value;
    } saved[]; /* any other register keeps its value */
};

struct unwind_frame {
    const struct unwind_arch *arch;
    const struct mapping *mapping;
    uint64_t address;
    bool is_caller; /* `address` is the last byte of a call, not the start of an instruction */
    int32_t pid;
    int64_t time_ns; /* code that is made at run time can differ from moment to moment */
};

/* One kind of unwind table. A source embeds this. */
struct unwind_source {
    /* Returns a rule that lasts until the next call, or NULL if it has none for the address. */
    const struct unwind_rule *(*find)(struct unwind_source *source,
                                      const struct unwind_frame *frame);
};

enum unwind_step {
    STEP_DONE,
    STEP_PAST_COPY, /* the frame lies beyond the copy of the stack */
    STEP_FAILED,
};

/* Optional. Makes a finished rule quicker to apply. */
void unwind_rule_prepare(struct unwind_rule *rule);

/* Replaces the registers with the caller's, unless it fails. */
enum unwind_step unwind_rule_apply(const struct unwind_rule *rule, const struct unwind_arch *arch,
                                   const struct unwind_memory *memory,
                                   struct unwind_registers *registers);

bool unwind_memory_read(const struct unwind_memory *memory, uint64_t address, size_t size,
                        uint64_t *value);

static inline void unwind_registers_set(struct unwind_registers *registers, unsigned number,
                                        uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1u << number;
}

static inline bool unwind_registers_has(const struct unwind_registers *registers, uint64_t number)
{
    return number < UNWIND_REGISTER_COUNT && registers->known >> number & 1;
}
