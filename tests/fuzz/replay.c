/* Stands in for libFuzzer in an ordinary build: gives a target each file that is named. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "util/alloc.h"
#include "util/file.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct input_file file;
        const char *problem = input_file_init(&file, argv[i]);

        printf("%s: %s\n", argv[i], problem ? problem : "read");
        fflush(stdout);
        if (problem || !file.size)
            return EXIT_FAILURE;

        /* ASan does not see a read past the end of a mapping. */
        uint8_t *copy = memcpy(xcalloc(file.size, 1), file.bytes, file.size);
        LLVMFuzzerTestOneInput(copy, file.size);
        free(copy);
        input_file_finish(&file);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
