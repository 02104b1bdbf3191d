#include "fuzz.h"
#include "import/perf/perf_script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"script.txt", &perf_script_reader,
                                            FUZZ_DIR "/seeds/sideband/presents.qprof"};

    fuzz_import(&input, data, size);
    return 0;
}
