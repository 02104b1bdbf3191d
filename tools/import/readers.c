#include "import/readers.h"

#include "import/jit/readers.h"
#include "import/notes/record_notes.h"
#include "import/perf/perf_data.h"
#include "import/perf/perf_script.h"
#include "import/sideband/reader.h"
#include "import/wine/log.h"
#include "import/wine/queue_profile.h"
#include "util/alloc.h"

/* The formats with a magic number are asked first, since any bytes may pass for text. */
static const struct reader *const readers[] = {
    &record_notes_reader, &sideband_reader,    &jitdump_reader,  &perf_map_reader,
    &perf_data_reader,    &perf_script_reader, &wine_log_reader, &queue_profile_reader,
};

const struct reader *readers_find(const struct input_file *file)
{
    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        if (readers[i]->recognises(file))
            return readers[i];
    }
    return NULL;
}

const char *readers_find_flaw(const struct input_file *file)
{
    const char *flaw = NULL;

    for (size_t i = 0; !flaw && i < ARRAY_SIZE(readers); i++)
        flaw = readers[i]->flaw ? readers[i]->flaw(file) : NULL;
    return flaw;
}
