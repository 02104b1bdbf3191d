#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"capture.tar"};

    fuzz_import(&input, data, size);
    return 0;
}
