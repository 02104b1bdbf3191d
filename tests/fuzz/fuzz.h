/* What the fuzz targets share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libFuzzer's entry point, which each fuzz_NAME.c defines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct reader;

struct fuzz_input {
    const char *name;            /* of the file, which some formats go by */
    const struct reader *reader; /* bytes that are not for it are passed over; NULL takes any */
    const char *companion;       /* a capture that is read along with every other input, or NULL */
};

/* Reads the bytes, analyses them and writes every output. Aborts if the timeline is unsound, JSON
 * does not parse, or text for a terminal holds a control character. */
void fuzz_import(const struct fuzz_input *input, const uint8_t *data, size_t size);

bool fuzz_is_json(const char *text, size_t size);

/* The path of a file with these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
