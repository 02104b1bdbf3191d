#include "fuzz.h"
#include "import/perf/perf_data.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"perf.data", &perf_data_reader,
                                            FUZZ_DIR "/seeds/record_notes/record.notes"};

    fuzz_import(&input, data, size);
    return 0;
}
