/* Loads module.o from the path in $MODULE, tells ittapi of it in one way or another, and runs it.
 */
#include "programs/common/gpu.h"

#include <elf.h>
#include <ittnotify.h>
#include <jitprofiling.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static _Alignas(8) char file[1 << 16];
static size_t file_size;
static __itt_section_info text;
static void (*outer)(long);

static void load(void)
{
    FILE *in = fopen(getenv("MODULE"), "rb");

    REQUIRE(in);
    file_size = fread(file, 1, sizeof(file), in);
    fclose(in);

    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *code = (const Elf64_Shdr *)(file + header->e_shoff), *table = code;
    while (!(code->sh_flags & SHF_EXECINSTR))
        code++;
    while (table->sh_type != SHT_SYMTAB)
        table++;

    char *memory = mmap(NULL, code->sh_size, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    memcpy(memory, file + code->sh_offset, code->sh_size);
    __builtin___clear_cache(memory, memory + code->sh_size);
    text = (__itt_section_info){".text", itt_section_type_text, 0,
                                memory,  code->sh_size,         code->sh_offset};

    /* The one global symbol comes last. */
    const Elf64_Sym *last = (const Elf64_Sym *)(file + table->sh_offset + table->sh_size) - 1;
    outer = (void (*)(long))(memory + last->st_value);
}

/* UBSan would look for a signature in front of the code. */
static __attribute__((noinline, no_sanitize("undefined"))) void run_code(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
        outer(1000000);
}

static void methods(void)
{
    LineNumberInfo lines[] = {{1, 10}, {text.size, 20}};
    iJIT_Method_Load first = {
        iJIT_GetNewMethodID(),      "first", text.start_addr, text.size, 2, lines,
        .source_file_name = "a.lua"};
    iJIT_Method_Inline_Load inlined = {iJIT_GetNewMethodID(), first.method_id, "helper",
                                       (char *)text.start_addr + 1, 4};
    iJIT_Method_Load_V2 second = {iJIT_GetNewMethodID(), "_ZN2vm6secondEv", text.start_addr,
                                  text.size};
    iJIT_Method_Load_V3 unmapped = {iJIT_GetNewMethodID(), "unmapped", (void *)4096, 64};

    REQUIRE(iJIT_IsProfilingActive() == iJIT_SAMPLING_ON);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &inlined);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &first);
    run_code();
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &first.method_id);
    run_code();
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &second);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3, &unmapped);
    run_code();
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

static void modules(void)
{
    __itt_module_object module = {
        .module_type = __itt_module_type_elf,
        .module_buffer = file,
        .module_size = file_size,
        .section_array = &text,
        .section_number = 1,
    };

    __itt_module_load_with_sections(&module);
    run_code();
    __itt_module_unload_with_sections(&module);
    run_code();
    __itt_module_load(text.start_addr, (char *)text.start_addr + text.size, "plugin.bin");
    run_code();
    __itt_module_unload(text.start_addr);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"methods", methods}, {"modules", modules}};

    load();
    return run_scenario(scenarios, COUNT(scenarios), argc, argv);
}
