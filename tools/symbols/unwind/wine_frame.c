#include "symbols/unwind/wine_frame.h"

#include <string.h>

#include "util/alloc.h"

/* Offsets in struct syscall_frame, of dlls/ntdll/unix/signal_x86_64.c. */
enum {
    FRAME_RIP = 0x70,
    FRAME_CS = 0x78,
    FRAME_SS = 0x90,
    FRAME_SIZE = 0xa0,
    FRAME_ALIGNMENT = 64,
};

#define USER_CS 0x33
#define USER_SS 0x2b
/* Below the frame are the arguments of the call, which a byte counts, and four spare words. */
#define MAX_ARGUMENT_BYTES 0x120
/* Both dispatchers load the frame's address from the TEB, and then: pop 0x70(%rcx) */
#define POP_INTO_FRAME "\x8f\x41\x70"
#define OPENING_SIZE 24

bool wine_is_dispatcher(const struct module *module, uint64_t address)
{
    struct elf_file *binary = module->binary;
    uint64_t start;

    if (binary->header.e_machine != EM_X86_64 ||
        strcmp(basename(module->key.path), "ntdll.so") != 0 ||
        !elf_file_function_start(binary, address, &start))
        return false;
    vec_foreach (segment, &binary->segments) {
        if (segment->p_type != PT_LOAD || start - segment->p_vaddr >= segment->p_filesz)
            continue;
        const uint8_t *code =
            elf_file_bytes(binary, segment->p_offset + (start - segment->p_vaddr), OPENING_SIZE);
        return code && memmem(code, OPENING_SIZE, POP_INTO_FRAME, strlen(POP_INTO_FRAME));
    }
    return false;
}

static bool holds_selector(const struct unwind_memory *memory, uint64_t address, uint16_t selector)
{
    uint64_t word;

    return unwind_memory_read(memory, address, sizeof(word), &word) && (uint16_t)word == selector;
}

/* The dispatcher of system calls saves the segment selectors. That of Unix calls does not, but
 * makes its call with the stack pointer right at the frame. */
static bool find_frame(const struct unwind_memory *memory, uint64_t sp, bool is_caller,
                       uint64_t *frame)
{
    uint64_t first = (sp + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;

    for (*frame = first; *frame - sp <= MAX_ARGUMENT_BYTES; *frame += FRAME_ALIGNMENT) {
        if (holds_selector(memory, *frame + FRAME_CS, USER_CS) &&
            holds_selector(memory, *frame + FRAME_SS, USER_SS))
            return true;
    }
    *frame = sp;
    return is_caller && sp == first;
}

enum unwind_step wine_leave_dispatcher(const struct unwind_memory *memory, bool is_caller,
                                       struct unwind_registers *registers)
{
    /* The stack pointer, and the registers that Windows code expects a call to keep. */
    static const struct {
        uint8_t number, offset;
    } saved[] = {{7, 0x88},  {3, 0x08},  {4, 0x20},  {5, 0x28}, {6, 0x98},
                 {12, 0x50}, {13, 0x58}, {14, 0x60}, {15, 0x68}};
    uint64_t sp = registers->values[unwind_x86_64.sp], found, value;

    if (!unwind_memory_read(memory, sp + MAX_ARGUMENT_BYTES + FRAME_SIZE, sizeof(value), &value))
        return STEP_PAST_COPY;
    if (!find_frame(memory, sp, is_caller, &found))
        return STEP_FAILED;

    *registers = (struct unwind_registers){0};
    unwind_memory_read(memory, found + FRAME_RIP, sizeof(value), &registers->pc);
    for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
        unwind_memory_read(memory, found + saved[i].offset, sizeof(value), &value);
        unwind_registers_set(registers, saved[i].number, value);
    }
    return STEP_DONE;
}
