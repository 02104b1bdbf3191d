/* Code that a runtime tells of, through the JIT profiling API or ITT's modules. It is recorded in a
 * pause too, since later samples need its name. */
#include <elf.h>
#include <errno.h>
#include <jitprofiling.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/clock.h"
#include "itt/collector.h"
#include "recorder/recorder.h"

#define MAX_LINES 16384
#define MAX_CODE_BYTES (512 * 1024)

#if defined(__x86_64__)
#define MACHINE EM_X86_64
#elif defined(__i386__)
#define MACHINE EM_386
#elif defined(__aarch64__)
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_NONE
#endif

/* Method ids have 32 bits, and modules go by an address. */
#define MODULE_ID(address) ((uint64_t)(uintptr_t)(address) | UINT64_C(1) << 63)

struct code {
    enum sb_jit_event event;
    uint64_t id;
    const char *name, *file;
    void *address;
    size_t size;
    const LineNumberInfo *lines;
    uint32_t line_count;
};

_Static_assert(sizeof(LineNumberInfo) == sizeof(struct sb_jit_line), "lines are copied whole");

/* The code may not be readable, or not be there yet. Free the result, which may be NULL. */
static void *read_code(const struct code *code)
{
    bool wanted = code->event == SB_JIT_LOADED && code->size && code->size <= MAX_CODE_BYTES;
    struct iovec from = {code->address, code->size};
    struct iovec to = {wanted ? malloc(code->size) : NULL, code->size};

    if (to.iov_base && process_vm_readv(gettid(), &to, 1, &from, 1, 0) == (ssize_t)code->size)
        return to.iov_base;
    free(to.iov_base);
    return NULL;
}

static char *put(char *out, const void *bytes, size_t size)
{
    return size ? mempcpy(out, bytes, size) : out;
}

static void record_code(const struct code *code)
{
    const struct itt_thread *thread = collector_thread();
    int error = errno;

    if (!thread)
        return;

    void *bytes = read_code(code);
    struct sb_jit_code body = {
        .time_ns = now_ns(),
        .address = (uintptr_t)code->address,
        .size = code->size,
        .id = code->id,
        .tid = thread->tid,
        .event = (uint16_t)code->event,
        .machine = MACHINE,
        .line_count = code->lines && code->line_count <= MAX_LINES ? code->line_count : 0,
        .byte_count = bytes ? (uint32_t)code->size : 0,
    };
    size_t lines_size = body.line_count * sizeof(*code->lines);
    size_t name_length = recorder_text_length(code->name);
    size_t file_length = recorder_text_length(code->file);
    char *record =
        recorder_reserve(SB_JIT_CODE, lines_size + name_length + file_length + 2 + body.byte_count);

    if (record) {
        char *out = put(put(record, &body, sizeof(body)), code->lines, lines_size);
        out = put(out, code->name, name_length) + 1;
        out = put(out, code->file, file_length) + 1;
        put(out, bytes, body.byte_count);
        recorder_commit(record);
    }
    free(bytes);
    errno = error;
}

#define RECORD_METHOD(type, kind, data)                                                            \
    do {                                                                                           \
        const type *method = data;                                                                 \
        record_code(&(struct code){kind, method->method_id, method->method_name,                   \
                                   method->source_file_name, method->method_load_address,          \
                                   method->method_size, method->line_number_table,                 \
                                   method->line_number_size});                                     \
    } while (0)

__attribute__((visibility("default"))) unsigned Initialize(void);
__attribute__((visibility("default"))) unsigned NotifyEvent(unsigned event, void *data);

unsigned Initialize(void)
{
    return iJIT_SAMPLING_ON;
}

unsigned NotifyEvent(unsigned event, void *data)
{
    switch (data ? event : 0) {
    case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED:
        RECORD_METHOD(iJIT_Method_Load, SB_JIT_LOADED, data);
        break;
    case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2:
    case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3: /* which only adds a field */
        RECORD_METHOD(iJIT_Method_Load_V2, SB_JIT_LOADED, data);
        break;
    case iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED:
        RECORD_METHOD(iJIT_Method_Inline_Load, SB_JIT_INLINED, data);
        break;
    case iJVM_EVENT_TYPE_METHOD_UNLOAD_START:
        /* LLVM passes only the id, which is the structure's first field. */
        record_code(&(struct code){.event = SB_JIT_UNLOADED, .id = *(const unsigned *)data});
        break;
    default:
        break;
    }
    return 1;
}

void qprof_module_load(void *start, void *end, const char *path)
{
    record_code(&(struct code){.event = SB_JIT_LOADED,
                               .id = MODULE_ID(start),
                               .name = path,
                               .address = start,
                               .size = (uintptr_t)end - (uintptr_t)start});
}

void qprof_module_unload(void *start)
{
    record_code(&(struct code){.event = SB_JIT_UNLOADED, .id = MODULE_ID(start)});
}

/* A module goes by where its first section lies, which no other that is loaded can share. */
static void *start_of(const __itt_module_object *module)
{
    for (size_t i = 0; module && module->section_array && i < module->section_number; i++) {
        if (module->section_array[i].size && module->section_array[i].start_addr)
            return module->section_array[i].start_addr;
    }
    return NULL;
}

void qprof_module_load_with_sections(__itt_module_object *module)
{
    const struct itt_thread *thread =
        start_of(module) && module->module_buffer ? collector_thread() : NULL;

    if (!thread || module->module_type == __itt_module_type_coff)
        return;

    struct sb_jit_object *record =
        recorder_reserve(SB_JIT_OBJECT, module->section_number * sizeof(struct sb_jit_section) +
                                            module->module_size);
    if (!record)
        return;
    *record = (struct sb_jit_object){now_ns(), MODULE_ID(start_of(module)), thread->tid,
                                     (uint32_t)module->section_number};

    struct sb_jit_section *out = (struct sb_jit_section *)(record + 1);
    for (size_t i = 0; i < module->section_number; i++) {
        const __itt_section_info *section = &module->section_array[i];
        *out++ = (struct sb_jit_section){section->file_offset, section->size,
                                         (uintptr_t)section->start_addr};
    }
    memcpy(out, module->module_buffer, module->module_size);
    recorder_commit(record);
}

void qprof_module_unload_with_sections(__itt_module_object *module)
{
    if (start_of(module))
        qprof_module_unload(start_of(module));
}
