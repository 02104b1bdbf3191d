#include "fuzz.h"
#include "import/notes/record_notes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"record.notes", &record_notes_reader,
                                            FUZZ_DIR "/seeds/perf_data/qprof.data"};

    fuzz_import(&input, data, size);
    return 0;
}
