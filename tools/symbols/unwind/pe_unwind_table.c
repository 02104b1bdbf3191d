#include "symbols/unwind/pe_unwind_table.h"

#include "symbols/pe/pe_format.h"
#include "util/alloc.h"

#define WORD 8
#define RSP 7
#define RIP 16
#define MAX_LINKS 32 /* of chained entries, or of jumps */
#define FLAG_CHAINED 4

enum operation {
    OP_PUSH = 0,
    OP_ALLOC_LARGE = 1,
    OP_ALLOC_SMALL = 2,
    OP_SET_FRAME = 3,
    OP_SAVE = 4,
    OP_SAVE_FAR = 5,
    OP_EPILOGUE = 6,
    OP_SAVE_XMM = 8,
    OP_SAVE_XMM_FAR = 9,
    OP_MACHINE_FRAME = 10,
};

/* From the number in an instruction or an unwind code. */
static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

struct unwind_info {
    uint8_t frame_register; /* 0 if there is none */
    uint8_t frame_offset;
    struct cursor codes;
    struct pe_function parent; /* zeroed unless it is chained */
};

struct code {
    uint8_t prologue_offset; /* of the end of its instruction */
    uint8_t operation, detail;
    uint32_t operand;
};

/* The frame as it is taken apart, in terms of the registers at the start. */
struct frame {
    struct unwind_value sp;
    struct unwind_value saved[RIP + 1]; /* those that are `in_memory` */
};

/* The last entry that begins at or before `address`, or a zeroed one. */
static struct pe_function function_before(const struct pe_file *file, uint64_t address)
{
    struct cursor bytes = pe_file_bytes(file, file->functions.address);
    struct {
        const struct pe_function *items;
        size_t count;
    } table = {(const void *)bytes.at,
               MIN(bytes.left, file->functions.size) / sizeof(*table.items)};
    size_t later;

    vec_partition(later, &table, function, function->begin <= address);
    return later && file->machine == EM_X86_64 ? table.items[later - 1] : (struct pe_function){0};
}

bool pe_has_function_in(const struct pe_file *file, uint64_t first, uint64_t last)
{
    return function_before(file, last).end > first;
}

static bool read_info(const struct pe_file *file, struct pe_function function,
                      struct unwind_info *info)
{
    struct cursor bytes = pe_file_bytes(file, function.unwind_info & ~1u);

    *info = (struct unwind_info){0};
    /* With its lowest bit set, the address is that of another entry. */
    if (function.unwind_info & 1)
        return cursor_read(&bytes, &info->parent, sizeof(info->parent));

    uint8_t version_and_flags = cursor_u8(&bytes);
    cursor_u8(&bytes); /* the prologue's size, which the codes repeat */
    uint8_t count = cursor_u8(&bytes), frame = cursor_u8(&bytes);
    info->frame_register = frame & 15;
    info->frame_offset = frame & 0xf0;
    info->codes = cursor_split(&bytes, 2 * count);
    if (version_and_flags >> 3 & FLAG_CHAINED) {
        cursor_take(&bytes, 2 * (count & 1));
        cursor_read(&bytes, &info->parent, sizeof(info->parent));
    }
    return !bytes.failed && ((version_and_flags & 7) == 1 || (version_and_flags & 7) == 2);
}

bool pe_function_start(const struct pe_file *file, uint64_t address, uint64_t *start)
{
    struct pe_function function = function_before(file, address);
    struct unwind_info info;

    if (address >= function.end)
        return false;
    for (int i = 0; i < MAX_LINKS && read_info(file, function, &info) && info.parent.end; i++)
        function = info.parent;
    *start = function.begin;
    return true;
}

static bool next_code(struct cursor *codes, struct code *code)
{
    *code = (struct code){.prologue_offset = cursor_u8(codes)};
    uint8_t both = cursor_u8(codes);

    code->operation = both & 15;
    code->detail = both >> 4;
    if (code->operation == OP_SAVE_FAR || code->operation == OP_SAVE_XMM_FAR ||
        (code->operation == OP_ALLOC_LARGE && code->detail))
        code->operand = cursor_u32(codes);
    else if (code->operation == OP_SAVE || code->operation == OP_SAVE_XMM ||
             code->operation == OP_ALLOC_LARGE)
        code->operand = (uint32_t)cursor_u16(codes) * WORD;
    return !codes->failed;
}

static struct unwind_value word_at(struct unwind_value address, int64_t offset)
{
    return (struct unwind_value){
        .base = address.base, .in_memory = true, .offset = address.offset + offset};
}

static void pop(struct frame *frame, uint8_t number)
{
    frame->saved[number] = word_at(frame->sp, 0);
    frame->sp.offset += WORD;
}

/* What saves are relative to: the stack pointer as it was when the frame register was set. */
static struct unwind_value frame_base(const struct frame *frame, const struct unwind_info *info,
                                      uint64_t offset)
{
    struct cursor codes = info->codes;

    for (struct code code; next_code(&codes, &code);) {
        if (code.operation == OP_SET_FRAME && code.prologue_offset > offset)
            return frame->sp;
    }
    if (!info->frame_register)
        return frame->sp;
    return (struct unwind_value){.base = dwarf_numbers[info->frame_register],
                                 .offset = -info->frame_offset};
}

/* Undoes as much of a prologue as has run at `offset` into it. */
static bool undo_prologue(struct frame *frame, const struct unwind_info *info, uint64_t offset)
{
    struct unwind_value base = frame_base(frame, info, offset);
    struct cursor codes = info->codes;

    for (struct code code; next_code(&codes, &code);) {
        if (code.prologue_offset > offset)
            continue;
        switch (code.operation) {
        case OP_PUSH:
            pop(frame, dwarf_numbers[code.detail]);
            break;
        case OP_ALLOC_LARGE:
            frame->sp.offset += code.operand;
            break;
        case OP_ALLOC_SMALL:
            frame->sp.offset += (code.detail + 1) * WORD;
            break;
        case OP_SET_FRAME:
            frame->sp = base;
            break;
        case OP_SAVE:
        case OP_SAVE_FAR:
            frame->saved[dwarf_numbers[code.detail]] = word_at(base, code.operand);
            break;
        case OP_MACHINE_FRAME: /* an error code if `detail` says so, then rip, cs, flags, rsp */
            frame->saved[RIP] = word_at(frame->sp, code.detail * WORD);
            frame->sp = word_at(frame->sp, (code.detail + 3) * WORD);
            return true;
        case OP_EPILOGUE:
        case OP_SAVE_XMM:
        case OP_SAVE_XMM_FAR:
            break;
        default:
            return false;
        }
    }
    return true;
}

static bool undo_prologues(struct frame *frame, const struct pe_file *file,
                           struct pe_function function, uint64_t offset)
{
    struct unwind_info info;

    for (int i = 0; i < MAX_LINKS; i++) {
        if (!read_info(file, function, &info) || !undo_prologue(frame, &info, offset))
            return false;
        if (!info.parent.end || frame->sp.in_memory)
            return true;
        function = info.parent;
        offset = UINT64_MAX;
    }
    return false;
}

enum ending {
    ENDS_OTHERWISE,
    ENDS_IN_RETURN, /* or in a jump through a pointer that is marked as a tail call */
    ENDS_IN_JUMP,
};

/* Runs the pops at `*address`, and tells what follows. For a jump, `*address` becomes its target.
 */
static enum ending run_pops(struct frame *frame, const struct pe_file *file, uint64_t *address)
{
    struct cursor code = pe_file_bytes(file, *address);
    size_t size = code.left;

    for (;;) {
        uint8_t byte = cursor_u8(&code), prefix = 0;
        if ((byte & 0xf0) == 0x40 || byte == 0xf2 || byte == 0xf3) { /* REX, bnd or rep */
            prefix = byte;
            byte = cursor_u8(&code);
        }
        if ((byte & 0xf8) == 0x58) {
            pop(frame, dwarf_numbers[(prefix & 1) << 3 | (byte & 7)]);
            continue;
        }
        if (byte == 0xe9 || byte == 0xeb) {
            int64_t distance = byte == 0xe9 ? (int32_t)cursor_u32(&code) : (int8_t)cursor_u8(&code);
            *address += size - code.left + (uint64_t)distance;
            return ENDS_IN_JUMP;
        }
        /* An indirect jump is FF /4. Without REX.W, one through a register is a switch. */
        uint8_t mode = byte == 0xff ? cursor_u8(&code) : 0;
        bool is_tail_call = mode == 0x25 || ((mode >> 3 & 7) == 4 && (prefix & 0xf8) == 0x48);
        return byte == 0xc3 || byte == 0xc2 || is_tail_call ? ENDS_IN_RETURN : ENDS_OTHERWISE;
    }
}

/* The tables do not describe epilogues, which are read from the code. Up to their first pop the
 * frame is whole. A bare jump may be a tail call or not, but changes nothing, so its target's rule
 * holds for it either way. */
static bool take_apart(struct frame *frame, const struct pe_file *file, uint64_t address,
                       bool is_caller)
{
    const struct pe_section *section = pe_file_section_at(file, address);

    if (!section || !section->is_code || !function_before(file, UINT32_MAX).end)
        return false;
    for (int i = 0; !is_caller && i < MAX_LINKS; i++) {
        struct frame popped = *frame;
        enum ending ending = run_pops(&popped, file, &address);
        if (ending == ENDS_OTHERWISE)
            break;
        if (ending == ENDS_IN_RETURN || popped.sp.offset) {
            *frame = popped;
            return true;
        }
    }

    struct pe_function function = function_before(file, address);
    if (address < function.end)
        return undo_prologues(frame, file, function, address - function.begin);

    /* Only a leaf should lack an entry, but Wine's stubs of system calls make a call and return. */
    address++;
    return !is_caller || run_pops(frame, file, &address) == ENDS_IN_RETURN;
}

struct unwind_rule *pe_unwind_rule(const struct pe_file *file, uint64_t address, bool is_caller)
{
    struct frame frame = {.sp.base = RSP};

    if (!take_apart(&frame, file, address, is_caller))
        return NULL;
    bool is_machine_frame = frame.sp.in_memory;
    if (!is_machine_frame)
        pop(&frame, RIP);

    struct unwind_rule *rule =
        xcalloc(1, sizeof(*rule) + ARRAY_SIZE(frame.saved) * sizeof(*rule->saved));
    *rule = (struct unwind_rule){
        .is_signal = is_machine_frame, .return_register = RIP, .cfa = frame.sp};
    for (uint8_t number = 0; number <= RIP; number++) {
        if (frame.saved[number].in_memory)
            rule->saved[rule->saved_count++] = (struct unwind_saved){number, frame.saved[number]};
    }
    return xreallocarray(rule, 1, sizeof(*rule) + rule->saved_count * sizeof(*rule->saved));
}
