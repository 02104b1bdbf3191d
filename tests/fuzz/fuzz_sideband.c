#include "fuzz.h"
#include "import/sideband/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"1.qprof", &sideband_reader};

    fuzz_import(&input, data, size);
    return 0;
}
