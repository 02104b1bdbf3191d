#include "privacy/code_names.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "import/import.h"
#include "import/notes/record_notes.h"
#include "import/perf/perf_data.h"
#include "record/notes/notes_writer.h"
#include "util/alloc.h"
#include "util/message.h"

static bool is_finished(const struct input_file *notes)
{
    const struct note_header end = {NOTE_END, 0};

    return notes->size >= sizeof(end) &&
           !memcmp((const char *)notes->bytes + notes->size - sizeof(end), &end, sizeof(end));
}

static bool lacks_names(const struct sources *sources)
{
    size_t recordings = 0, named = 0;

    vec_foreach (source, &sources->list) {
        if (source->is_repeat)
            continue;
        recordings += source->reader == &perf_data_reader;
        named += source->reader == &record_notes_reader && is_finished(&source->file);
    }
    return recordings > named;
}

static void note_place(void *user, const struct module *module, uint64_t offset)
{
    struct notes_writer *notes = user;
    struct module *twin = modules_add_twin(&notes->names.modules, module);

    notes_need_name(notes, (struct code_address){.module = twin, .offset = offset});
}

/* What is wrong with an input is for its reader to be told. It is sent all the same. */
static void write_names(const struct sources *sources, int fd)
{
    struct folder folder = {.path = (char[]){"."}, .notes_fd = fd};
    struct notes_writer notes;
    struct timeline timeline;

    notes_writer_init(&notes, &folder);
    timeline_init(&timeline);
    message_mute(true);
    import_sources(&timeline, sources,
                   &(struct import_options){.observe_address = note_place, .observer = &notes});
    message_mute(false);
    timeline_finish(&timeline);
    notes_writer_finish(&notes);
}

bool code_names_add(struct sources *sources)
{
    if (!lacks_names(sources))
        return true;

    struct source names = {.path = xstrdup(CODE_NAMES_FILE), .reader = &record_notes_reader};
    int fd = memfd_create(CODE_NAMES_FILE, MFD_CLOEXEC);
    const char *problem = fd < 0 ? strerror(errno) : NULL;

    if (!problem) {
        write_names(sources, dup(fd));
        problem = input_file_init_open(&names.file, names.path, fd);
        close(fd);
    }
    if (problem)
        message("%s: cannot be made: %s", names.path, problem);
    vec_push(&sources->list, names);
    return !problem;
}
