/* The part of test.h that runs no program. Unlike the rest it can be included beside timeline.h,
 * which has its own meaning for `process` and `stack`. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "scratch.h"

#define TEST(function) cmocka_unit_test_setup_teardown(function, scratch_begin, scratch_end)

/* Runs `function` with `pointer` in *state. */
#define TEST_WITH(function, label, pointer)                                                        \
    {                                                                                              \
#function " (" label ")", function, scratch_begin, scratch_end, (void *)(pointer)          \
    }

/*
 * `setup`, which may be NULL, makes what all the tests share, such as one trace. The first
 * argument of the test's command line is a pattern that selects tests by name.
 */
#define RUN_TESTS(tests, setup)                                                                    \
    (cmocka_set_test_filter(argc > 1 ? argv[1] : NULL), scratch_begin(NULL),                       \
     scratch_exit(cmocka_run_group_tests(tests, setup, NULL)))

/* Like cmocka's fail_msg(), but known to the compiler not to return. */
#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn void fail_test_at(const char *file, int line, const char *fmt, ...)
    __attribute__((format(printf, 3, 4)));

#define assert_contains(text, part) assert_search(text, part, true)
#define assert_lacks(text, part) assert_search(text, part, false)
#define assert_search(text, part, wanted)                                                          \
    do {                                                                                           \
        const char *text_ = (text), *part_ = (part);                                               \
        if ((strstr(text_, part_) != NULL) != (wanted))                                            \
            fail_test("\"%s\" is %s:\n%s", part_, (wanted) ? "missing from" : "in", text_);        \
    } while (0)

/* cmocka's assert_in_range() is unsigned. */
#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        double value_ = (double)(value), low_ = (double)(low), high_ = (double)(high);             \
        if (!(value_ >= low_ && value_ <= high_))                                                  \
            fail_test("%s is %.15g, outside [%.15g, %.15g]", #value, value_, low_, high_);         \
    } while (0)
