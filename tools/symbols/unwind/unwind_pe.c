#include "symbols/unwind/unwind_pe.h"

#include "symbols/pe/pe_symbols.h"
#include "symbols/unwind/pe_unwind_table.h"
#include "util/alloc.h"

static bool is_in_export(const struct pe_file *file, uint64_t address, const char *name)
{
    uint64_t start;

    return pe_function_start(file, address, &start) && start == pe_symbols_find_export(file, name);
}

static struct unwind_rule *decode(const struct module *module, const struct pe_file *file,
                                  uint64_t address, bool is_caller)
{
    struct unwind_rule *rule = pe_unwind_rule(file, address, is_caller);

    if (rule && !strcmp(basename(module->key.path), "ntdll.dll"))
        rule->is_outermost = is_in_export(file, address, "RtlUserThreadStart") ||
                             is_in_export(file, address, "LdrInitializeThunk");
    return rule;
}

static const struct unwind_rule *find(struct unwind_source *source,
                                      const struct unwind_frame *frame)
{
    struct unwind_pe *pe = (struct unwind_pe *)source;
    struct module *module = frame->mapping->module;

    if (!module->image_size || frame->arch != &unwind_x86_64)
        return NULL;

    uint64_t address = mapping_offset(frame->mapping, frame->address);
    uint64_t key = address << 1 | frame->is_caller;
    const struct unwind_rule *rule;
    if (unwind_cache_get(&pe->cache, module->id, key, &rule))
        return rule;

    const struct pe_file *file = module_image(pe->modules, module);
    return unwind_cache_put(&pe->cache, module->id, key,
                            file ? decode(module, file, address, frame->is_caller) : NULL);
}

void unwind_pe_init(struct unwind_pe *pe, struct modules *modules)
{
    *pe = (struct unwind_pe){.source.find = find, .modules = modules};
}

void unwind_pe_finish(struct unwind_pe *pe)
{
    unwind_cache_finish(&pe->cache);
}
