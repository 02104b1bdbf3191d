/*
 * The one header that a test includes, unless unit.h is enough.
 *
 *     static void each_batch_has_a_gpu_slice(void **state)
 *     {
 *         struct trace *trace = trace_command(&(struct command){
 *             .argv = LIST(TEST_PROGRAM("submit"), "10"),
 *         });
 *         assert_int_equal(trace_count(trace, "gpu"), 10);
 *     }
 *
 *     int main(int argc, char **argv)
 *     {
 *         const struct CMUnitTest tests[] = {TEST(each_batch_has_a_gpu_slice)};
 *         return RUN_TESTS(tests, NULL);
 *     }
 *
 * No helper returns an error: it fails the test. All are for the test's own thread only.
 */
#pragma once

#include "process.h"
#include "trace.h"
#include "unit.h"

#define QPROF (BUILD_DIR "/bin/qprof")
#define QPROF_DEMO (BUILD_DIR "/bin/qprof-demo")
#define TEST_PROGRAM(name) (BUILD_DIR "/tests/libexec/" name)

/* Runs `function` once for each stack, which it finds with stack_of(state). */
#define TEST_ON_BOTH_STACKS(function)                                                              \
    TEST_WITH(function, "Vulkan 1.3", &(enum stack){STACK_DEBIAN}),                                \
        TEST_WITH(function, "Vulkan 1.4", &(enum stack){STACK_CONDA})
#define stack_of(state) (*(const enum stack *)*(state))
