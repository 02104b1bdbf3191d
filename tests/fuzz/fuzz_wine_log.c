#include "fuzz.h"
#include "import/wine/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"wine.log", &wine_log_reader,
                                            FUZZ_DIR "/seeds/sideband/presents.qprof"};

    fuzz_import(&input, data, size);
    return 0;
}
