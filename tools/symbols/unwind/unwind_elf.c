#include "symbols/unwind/unwind_elf.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/unwind/wine_frame.h"
#include "util/alloc.h"

/* The loader's entry code has no table. It is shorter than this. */
#define LOADER_ENTRY_SIZE 0x60
#define ENDBR_SIZE 4

/* libdw gives every rule as an expression. The usual ones are recognised, so that they need no
 * interpreter; the others stay in memory that lasts as long as the file. */
static struct unwind_value to_value(const Dwarf_Op *ops, size_t count, bool in_memory)
{
    if (ops[count - 1].atom == DW_OP_stack_value) {
        in_memory = false;
        count--;
    }
    struct unwind_value value = {.base = UNWIND_CFA, .in_memory = in_memory};
    uint8_t base = (uint8_t)MIN(ops[0].number, UNWIND_REGISTER_COUNT);

    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (struct unwind_value){.base = base};
    if (count == 1 && ops[0].atom == DW_OP_bregx) {
        value.base = base;
        value.offset = (int64_t)ops[0].number2;
    } else if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
               ops[1].atom == DW_OP_plus_uconst) {
        value.offset = (int64_t)ops[1].number;
    } else if (count != 1 || ops[0].atom != DW_OP_call_frame_cfa) {
        value.expression = ops;
        value.expression_length = count;
    }
    return value;
}

static bool is_cfa(const struct unwind_value *value)
{
    return value->base == UNWIND_CFA && !value->in_memory && !value->offset && !value->expression;
}

static struct unwind_rule *create_rule(struct unwind_rule head, const struct unwind_saved *saved)
{
    struct unwind_rule *rule = xcalloc(1, sizeof(head) + head.saved_count * sizeof(*saved));

    *rule = head;
    for (size_t i = 0; i < head.saved_count; i++)
        rule->saved[i] = saved[i];
    unwind_rule_prepare(rule);
    return rule;
}

static struct unwind_rule *to_rule(Dwarf_Frame *row, const struct unwind_arch *arch)
{
    struct unwind_saved saved[UNWIND_REGISTER_COUNT];
    struct unwind_rule rule = {0};
    Dwarf_Op room[3], *ops;
    size_t count;
    int return_register = dwarf_frame_info(row, NULL, NULL, &rule.is_signal);

    if (return_register < 0 || return_register >= arch->register_count ||
        dwarf_frame_cfa(row, &ops, &count) || !count)
        return NULL;
    rule.return_register = (uint8_t)return_register;
    rule.cfa = to_value(ops, count, false);

    for (uint8_t number = 0; number < arch->register_count; number++) {
        if (dwarf_frame_register(row, number, room, &ops, &count))
            return NULL;
        /* With no operations, NULL means "unchanged" and anything else "undefined". */
        if (!count) {
            rule.is_outermost |= ops && number == return_register;
            continue;
        }
        struct unwind_value value = to_value(ops, count, true);
        if (number != arch->sp || !is_cfa(&value))
            saved[rule.saved_count++] = (struct unwind_saved){number, value};
    }
    return create_rule(rule, saved);
}

struct unwind_rule *unwind_rule_from_table(Dwarf_CFI *table, uint64_t address,
                                           const struct unwind_arch *arch)
{
    Dwarf_Frame *row;

    if (dwarf_cfi_addrframe(table, address, &row))
        return NULL;
    struct unwind_rule *rule = to_rule(row, arch);
    free(row);
    return rule;
}

static bool is_loader_entry(const struct module *module, uint64_t address)
{
    return !strncmp(basename(module->key.path), "ld-", 3) &&
           address - module->binary->header.e_entry < LOADER_ENTRY_SIZE;
}

/* makecontext() has a fiber return to the first byte of glibc's __start_context, which goes on with
 * `mov %rbx, %rsp`. `offset` is that of the byte before. */
static bool is_fiber_root(const struct module *module, uint64_t offset)
{
    static const char opening[] = "\x48\x89\xdc\x48\x8b\x3c\x24";
    const uint8_t *code = elf_file_bytes(module->binary, offset + 1, ENDBR_SIZE + strlen(opening));

    return code && !strncmp(basename(module->key.path), "libc", strlen("libc")) &&
           (!memcmp(code, opening, strlen(opening)) ||
            !memcmp(code + ENDBR_SIZE, opening, strlen(opening)));
}

static struct unwind_rule *decode(struct unwind_elf *elf, const struct unwind_frame *frame,
                                  uint64_t offset)
{
    struct module *module = frame->mapping->module;
    struct elf_file *binary = module_binary(elf->modules, module);
    uint64_t address;

    if (!binary || binary->header.e_machine != frame->arch->machine ||
        !elf_file_address(binary, offset, &address))
        return NULL;
    if (wine_is_dispatcher(module, address))
        return create_rule((struct unwind_rule){.is_wine_dispatcher = true}, NULL);

    if (frame->is_caller && is_fiber_root(module, offset))
        return create_rule((struct unwind_rule){.is_outermost = true, .is_signal = true}, NULL);

    Dwarf_CFI *table = elf->table == UNWIND_EH_FRAME ? elf_file_eh_frame(binary)
                                                     : module_debug_frame(elf->modules, module);
    struct unwind_rule *rule = unwind_rule_from_table(table, address, frame->arch);
    if (!rule && is_loader_entry(module, address))
        return create_rule((struct unwind_rule){.is_outermost = true}, NULL);
    return rule;
}

static const struct unwind_rule *find(struct unwind_source *source,
                                      const struct unwind_frame *frame)
{
    struct unwind_elf *elf = (struct unwind_elf *)source;
    struct module *module = frame->mapping->module;
    uint64_t offset = mapping_offset(frame->mapping, frame->address);
    const struct unwind_rule *rule = NULL;

    if (module->binary && unwind_cache_get(&elf->cache, module->id, offset, &rule))
        return rule;
    /* Nothing is cached for a module with no file, since a JIT's addresses are without end. */
    if (!module_binary(elf->modules, module))
        return NULL;
    return unwind_cache_put(&elf->cache, module->id, offset, decode(elf, frame, offset));
}

void unwind_elf_init(struct unwind_elf *elf, struct modules *modules, enum unwind_elf_table table)
{
    *elf = (struct unwind_elf){.source.find = find, .table = table, .modules = modules};
}

void unwind_elf_finish(struct unwind_elf *elf)
{
    unwind_cache_finish(&elf->cache);
}
