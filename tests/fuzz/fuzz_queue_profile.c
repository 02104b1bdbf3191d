#include "fuzz.h"
#include "import/wine/queue_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_input input = {"queue.json", &queue_profile_reader,
                                            FUZZ_DIR "/seeds/sideband/presents.qprof"};

    fuzz_import(&input, data, size);
    return 0;
}
