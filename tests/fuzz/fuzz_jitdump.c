#include "fuzz.h"
#include "import/jit/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"jit-1.dump", &jitdump_reader};

    fuzz_import(&input, data, size);
    return 0;
}
