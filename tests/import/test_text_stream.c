#include "import/io/text_stream.h"
#include "support/unit.h"

#define LINES 200000

/* With lines of an odd size, each of their bytes comes last in some chunk. */
static void a_line_end_counts_once_wherever_a_chunk_ends(void **state)
{
    const char *pattern = *state;
    size_t size = strlen(pattern), count = 0;
    char *text = scratch_alloc(LINES * size);
    struct cursor line;

    for (size_t i = 0; i < LINES * size; i++)
        text[i] = pattern[i % size];

    const struct input_file file = {.path = "text", .bytes = text, .size = LINES * size};
    struct text_stream *stream = text_stream_create(&file);
    while (text_stream_next(stream, &line))
        count++;
    text_stream_destroy(stream);
    assert_int_equal(count, LINES);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH(a_line_end_counts_once_wherever_a_chunk_ends, "CR LF", "abc\r\n"),
        TEST_WITH(a_line_end_counts_once_wherever_a_chunk_ends, "CR CR LF", "ab\r\r\n"),
        TEST_WITH(a_line_end_counts_once_wherever_a_chunk_ends, "CR", "abcd\r"),
    };

    return RUN_TESTS(tests, NULL);
}
