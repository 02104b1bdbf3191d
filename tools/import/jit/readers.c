#include "import/jit/readers.h"

#include "import/base/jit_files.h"
#include "jit/file_names.h"
#include "jit/jitdump.h"
#include "util/message.h"

/* `qprof record` names a dump by the pid outside any PID namespace, so the name goes first. */
static bool note_dump(struct timeline *timeline, const struct input_file *file,
                      const struct import_options *options)
{
    struct cursor dump = cursor_over(file->bytes, file->size);
    struct jitdump_header header;
    const char *problem = jitdump_read_header(&dump, &header);
    int32_t pid = jitdump_name_pid(file->path) ? jitdump_name_pid(file->path) : header.pid;

    (void)timeline;
    if (!problem && pid <= 0)
        problem = "does not say which process it is of; name it jit-PID.dump";
    if (problem)
        message("%s: %s", file->path, problem);
    else
        jit_inputs_add(options->jit, *file, pid, false);
    return !problem;
}

static bool note_map(struct timeline *timeline, const struct input_file *file,
                     const struct import_options *options)
{
    int32_t pid = perf_map_name_pid(file->path);

    (void)timeline;
    if (pid)
        jit_inputs_add(options->jit, *file, pid, true);
    else
        message("%s: a perf map does not say which process it is of; name it perf-PID.map",
                file->path);
    return pid;
}

const struct reader jitdump_reader = {
    .recognises = jit_file_is_dump,
    .read = note_dump,
    .gives = INPUT_JIT_CODE,
};
const struct reader perf_map_reader = {
    .recognises = jit_file_is_map,
    .read = note_map,
    .gives = INPUT_JIT_CODE,
    .is_text = true,
    .pid_in_name = perf_map_name_pid,
};
