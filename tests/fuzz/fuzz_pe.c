/* The names in a Windows module, and the identity of a PDB. */
#include "fuzz.h"
#include "symbols/names/pe_names.h"
#include "symbols/pe/pdb.h"
#include "util/alloc.h"

#define MAX_SECTIONS 8
#define BYTES_OF_EACH 256

static void name_address(struct pe_names *names, uint64_t address)
{
    dwarf_frames frames = {0};
    uint64_t start = address;

    pe_names_find(names, address, &start, &frames);
    vec_foreach (frame, &frames) {
        free(xstrdup(frame->function ? frame->function : ""));
        free(xstrdup(frame->file ? frame->file : ""));
    }
    vec_finish(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct modules modules = {0};
    struct module *module =
        modules_get(&modules, &(struct module_key){.path = fuzz_file(data, size)});

    pdb_build_id(module->key.path);
    module->same_kernel = true;
    if (module_is_image(&modules, module, 0)) {
        struct pe_names *names = pe_names_create(&modules, module);
        for (size_t i = 0; i < MIN(module->image->sections.count, MAX_SECTIONS); i++) {
            for (uint64_t offset = 0; offset < BYTES_OF_EACH; offset += 7)
                name_address(names, module->image->sections.items[i].address + offset);
        }
        pe_names_destroy(names);
    }
    modules_finish(&modules);
    return 0;
}
