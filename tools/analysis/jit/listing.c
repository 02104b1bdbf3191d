#include "analysis/jit/listing.h"

#include <capstone.h>
#include <elf.h>
#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"

#define LONGEST_INSTRUCTION 15
/* A map may give any size, and its samples are looked up byte by byte. */
#define LARGEST_CODE (64u << 20)

static const struct machine {
    uint16_t number;
    cs_arch arch;
    cs_mode mode;
    uint32_t alignment;
} machines[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1},
    {EM_386, CS_ARCH_X86, CS_MODE_32, 1},
    {EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, 4},
    {EM_ARM, CS_ARCH_ARM, CS_MODE_ARM, 4},
};

struct decoder {
    struct jit *jit;
    jit_code_id id;
    const struct jit_code *code;
    const struct machine *machine;
    csh capstone;
    cs_insn *decoded;
};

static void add(struct jit_listing *listing, const struct jit *jit, jit_code_id id,
                struct jit_instruction instruction)
{
    for (uint32_t i = 0; i < instruction.size; i++) {
        instruction.samples += jit_samples_at(jit, id, instruction.offset + i, false);
        instruction.inner_samples += jit_samples_at(jit, id, instruction.offset + i, true);
    }
    vec_push(&listing->instructions, instruction);
}

/* Runtimes put data among their code, and use instructions that are newer than Capstone. Either
 * throws decoding off, until a place where an instruction is known to start. */
static uint32_t room_at(const struct decoder *decoder, uint32_t offset)
{
    const struct jit_code *code = decoder->code;
    uint32_t room = 1, limit = MIN(code->size - offset, LONGEST_INSTRUCTION);
    size_t next;

    vec_partition(next, &code->notes, note, note->offset <= offset);
    if (next < code->notes.count)
        limit = MIN(limit, code->notes.items[next].offset - offset);
    while (room < limit && !jit_samples_at(decoder->jit, decoder->id, offset + room, false))
        room++;
    return room;
}

/* Shows where a direct jump or call goes, if that is JIT code. */
static char *describe(const struct decoder *decoder)
{
    const struct jit_code *code = decoder->code;
    const cs_insn *decoded = decoder->decoded;
    const char *operands = decoded->op_str, *number = operands + (*operands == '#');
    char *end;
    uint64_t target = strtoull(number, &end, 16);
    bool is_target = !strncmp(number, "0x", 2) && !*end;

    if (is_target && target - code->address < code->size)
        return xasprintf("%s +0x%" PRIx64, decoded->mnemonic, target - code->address);

    jit_code_id callee =
        is_target ? jit_find(decoder->jit, code->pid, target, code->loaded_ns).code : 0;
    if (callee)
        return xasprintf("%s %s <%s>", decoded->mnemonic, operands,
                         strtab_get(&decoder->jit->strings, jit_code(decoder->jit, callee)->name));
    return xasprintf("%s%s%s", decoded->mnemonic, *operands ? " " : "", operands);
}

static struct jit_instruction decode(const struct decoder *decoder, uint32_t offset)
{
    const uint8_t *bytes = decoder->code->bytes + offset;
    uint64_t address = decoder->code->address + offset;
    size_t room = room_at(decoder, offset);
    struct jit_instruction instruction = {
        .offset = offset,
        .size = MIN(decoder->machine->alignment, (uint32_t)room),
    };

    if (cs_disasm_iter(decoder->capstone, &bytes, &room, &address, decoder->decoded)) {
        instruction.size = decoder->decoded->size;
        instruction.text = describe(decoder);
    } else {
        instruction.text = xstrdup("(unknown)");
    }
    return instruction;
}

static const char *disassemble(struct jit_listing *listing, struct jit *jit, jit_code_id id)
{
    struct decoder decoder = {.jit = jit, .id = id, .code = jit_code(jit, id)};

    if (!decoder.code->bytes)
        return decoder.code->origin == JIT_FROM_MAP
                   ? "a perf map holds no machine code; a jitdump does"
                   : "the runtime gave no machine code";
    for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
        if (machines[i].number == decoder.code->machine)
            decoder.machine = &machines[i];
    }
    if (!decoder.machine ||
        cs_open(decoder.machine->arch, decoder.machine->mode, &decoder.capstone) != CS_ERR_OK)
        return "its code is for a processor that qprof cannot disassemble";

    decoder.decoded = cs_malloc(decoder.capstone);
    const char *problem = decoder.decoded ? NULL : "out of memory";
    for (uint32_t offset = 0; !problem && offset < decoder.code->size;) {
        add(listing, jit, id, decode(&decoder, offset));
        offset += vec_last(&listing->instructions)->size;
    }
    if (!problem)
        cs_free(decoder.decoded, 1);
    cs_close(&decoder.capstone);
    return problem;
}

void jit_listing_init(struct jit_listing *listing, struct jit *jit, jit_code_id id)
{
    const struct jit_code *code = jit_code(jit, id);

    *listing = (struct jit_listing){0};
    listing->problem = disassemble(listing, jit, id);
    if (!listing->problem || !code->total_samples)
        return;
    for (uint32_t offset = 0; offset < MIN(code->size, LARGEST_CODE); offset++) {
        if (jit_samples_at(jit, id, offset, false) || jit_samples_at(jit, id, offset, true))
            add(listing, jit, id,
                (struct jit_instruction){.offset = offset, .size = 1, .text = xstrdup("")});
    }
}
