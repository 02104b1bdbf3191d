#include "symbols/unwind/x86_code.h"

#include <string.h>

#include "symbols/unwind/wine_frame.h"
#include "util/alloc.h"

#define WORD 8
#define LONGEST_CALL 7
#define PROLOGUE_SIZE 64
#define LARGEST_ALIGNMENT 64
#define CALL_DIRECT 0xe8
#define CALL_INDIRECT 0xff
#define RETURN 0xc3
#define SYSCALL "\x0f\x05"

static struct elf_file *binary_of(const struct mapping *mapping)
{
    struct elf_file *binary = mapping ? mapping->module->binary : NULL;

    return binary && elf_file_is_intact(binary) ? binary : NULL;
}

static const uint8_t *code_at(const struct address_space *space, uint64_t address, size_t size)
{
    const struct mapping *mapping = address_space_find(space, address);
    const struct elf_file *binary = binary_of(mapping);
    struct pe_file *image = mapping ? mapping->module->image : NULL;

    if (image && pe_file_is_intact(image)) {
        struct cursor code = pe_file_bytes(image, mapping_offset(mapping, address));
        return cursor_take(&code, size);
    }
    return binary ? elf_file_bytes(binary, mapping_offset(mapping, address), size) : NULL;
}

static uint64_t signed_32(const uint8_t *bytes)
{
    int32_t value;

    memcpy(&value, bytes, sizeof(value));
    return (uint64_t)(int64_t)value;
}

/* `code` is the LONGEST_CALL bytes before an address. An indirect call is FF /2. */
static bool ends_in_call(const uint8_t *code)
{
    for (size_t i = 0; i + 1 < LONGEST_CALL; i++) {
        if (code[i] == CALL_INDIRECT && (code[i + 1] >> 3 & 7) == 2)
            return true;
    }
    return code[LONGEST_CALL - 5] == CALL_DIRECT;
}

bool x86_may_be_return_address(const struct address_space *space, uint64_t address)
{
    const uint8_t *code = code_at(space, address - LONGEST_CALL, LONGEST_CALL);

    return !code || ends_in_call(code);
}

bool x86_is_return_address(const struct address_space *space, uint64_t address)
{
    const uint8_t *code = code_at(space, address - LONGEST_CALL, LONGEST_CALL);

    return code && ends_in_call(code);
}

/* i386 code finds its own address by calling `mov (%esp), %reg; ret`, which often has no table. */
bool x86_is_about_to_return(const struct address_space *space, uint64_t pc)
{
    const uint8_t *code = code_at(space, pc, 4);

    return code && (code[0] == RETURN || (code[0] == 0x8b && (code[1] & 0xc7) == 4 &&
                                          code[2] == 0x24 && code[3] == RETURN));
}

#define LONGEST_ALLOCATION 7
#define REALIGN "\x48\x83\xe4" /* and $-n, %rsp */
#define REALIGN_LENGTH 4

/* Adds the n of `sub $n, %rsp` or `add $-n, %rsp` to `size`. Returns its length, or 0 for any other
 * instruction. */
static size_t add_allocation(const uint8_t *code, uint64_t *size)
{
    if (!memcmp(code, "\x48\x81\xec", 3)) {
        *size += signed_32(code + 3);
        return LONGEST_ALLOCATION;
    }
    if (memcmp(code, "\x48\x83\xec", 3) != 0 && memcmp(code, "\x48\x83\xc4\x80", 4) != 0)
        return 0;
    *size += code[3];
    return 4;
}

/* The distance from the frame pointer down to the stack pointer once the prologue is done: the
 * registers that the rule says were pushed, the first allocation, and one that follows its
 * realignment. */
static uint64_t fixed_frame_size(const struct unwind_rule *rule, const uint8_t *code, size_t size)
{
    uint64_t pushed = 0;

    for (size_t i = 0; i < rule->saved_count; i++) {
        const struct unwind_value *value = &rule->saved[i].value;
        if (value->in_memory && !value->expression && value->offset < -2 * WORD)
            pushed = MAX(pushed, -(uint64_t)value->offset - 2 * WORD);
    }
    for (size_t i = 0; code && i < size; i++) {
        size_t length = add_allocation(code + i, &pushed);
        if (length && !memcmp(code + i + length, REALIGN, strlen(REALIGN)))
            add_allocation(code + i + length + REALIGN_LENGTH, &pushed);
        if (length)
            break;
    }
    return pushed;
}

/* Whether the code moves the stack pointer by an amount that it does not state, as alloca() and
 * realignment do: `sub %reg, %rsp`, `mov %reg, %rsp` or `and $-n, %rsp`. */
static bool may_grow_frame(const uint8_t *code, size_t size)
{
    for (size_t i = 0; code && i + 3 <= size; i++) {
        bool is_wide = code[i] == 0x48 || code[i] == 0x4c;
        bool from_register =
            (code[i + 1] == 0x29 || code[i + 1] == 0x89) && (code[i + 2] & 0xc7) == 0xc4;
        if ((is_wide && from_register) || !memcmp(code + i, REALIGN, strlen(REALIGN)))
            return true;
    }
    return !code;
}

/* A page fault can stop a function in its prologue or epilogue, with a part of its frame. */
static bool is_in_body(const struct address_space *space, const struct unwind_frame *frame)
{
    const uint8_t *before = code_at(space, frame->address - 2, 2);

    return frame->is_caller || (before && !memcmp(before, SYSCALL, 2));
}

static bool find_function(const struct unwind_frame *frame, uint64_t *start)
{
    struct elf_file *binary = binary_of(frame->mapping);
    uint64_t address;

    if (!binary ||
        !elf_file_address(binary, mapping_offset(frame->mapping, frame->address), &address) ||
        !elf_file_function_start(binary, address, start))
        return false;
    *start += frame->address - address;
    return true;
}

static bool returns_to_wine_dispatcher(const struct address_space *space, uint64_t returns_to)
{
    const struct mapping *mapping = address_space_find(space, returns_to - 1);
    const struct elf_file *binary = binary_of(mapping);
    uint64_t address;

    return binary && elf_file_address(binary, mapping_offset(mapping, returns_to - 1), &address) &&
           wine_is_dispatcher(mapping->module, address);
}

/* A frame's locals hold stale return addresses, so being one is not enough. It must lie just where
 * the prologue puts it or, in a frame that has grown since, follow a call of this very function.
 * Wine's system calls realign their frames, and its dispatcher calls them through a table. */
bool x86_find_frame_pointer(const struct address_space *space, const struct unwind_frame *frame,
                            const struct unwind_rule *rule, const struct unwind_memory *memory,
                            uint64_t sp, uint64_t *fp)
{
    uint64_t function, returns_to;

    if (frame->arch != &unwind_x86_64 || rule->cfa.offset != 2 * WORD ||
        !find_function(frame, &function))
        return false;

    size_t size = (size_t)(frame->address - function);
    bool is_fixed =
        is_in_body(space, frame) && !may_grow_frame(code_at(space, function, size), size);
    uint64_t expected =
        sp + fixed_frame_size(rule,
                              code_at(space, function, PROLOGUE_SIZE + 3 * LONGEST_ALLOCATION),
                              MIN(size, PROLOGUE_SIZE));
    for (*fp = expected; unwind_memory_read(memory, *fp + WORD, WORD, &returns_to); *fp += WORD) {
        const uint8_t *code = code_at(space, returns_to - LONGEST_CALL, LONGEST_CALL);
        if (!code)
            continue;
        bool calls_this = code[LONGEST_CALL - 5] == CALL_DIRECT &&
                          returns_to + signed_32(code + LONGEST_CALL - 4) == function;
        if (calls_this || (is_fixed && *fp == expected && ends_in_call(code)) ||
            (*fp - expected < LARGEST_ALIGNMENT && returns_to_wine_dispatcher(space, returns_to)))
            return true;
    }
    return false;
}
