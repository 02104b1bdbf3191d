/* The parts of perf.data that <linux/perf_event.h> does not define. See Linux's
 * tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_FILE_NAME "perf.data"
#define PERF_FILE_MAGIC "PERFILE2"
#define PERF_FILE_MAGIC_SWAPPED "2ELIFREP"
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_KERNEL_MAPPING "[kernel.kallsyms]"

struct perf_section {
    uint64_t offset, size;
};

struct perf_file_header {
    char magic[8];
    uint64_t size;
    uint64_t attr_size; /* of a perf_event_attr and the perf_section of its ids */
    struct perf_section attrs, data, event_types;
    uint64_t features[4]; /* a perf_section follows the data for each bit that is set */
};

enum perf_feature {
    PERF_FEATURE_TRACING_DATA = 1,
    PERF_FEATURE_BUILD_ID = 2,
    PERF_FEATURE_OS_RELEASE = 4,
    PERF_FEATURE_VERSION = 5,
    PERF_FEATURE_ARCH = 6,
    PERF_FEATURE_CPU_COUNT = 7,
    PERF_FEATURE_EVENT_NAMES = 12,
};

/* Records that the recorder adds to the kernel's. */
enum {
    PERF_USER_FIRST = 64,
    PERF_USER_ATTR = 64,
    PERF_USER_TRACING_DATA = 66,
    PERF_USER_BUILD_ID = 67,
    PERF_USER_FINISHED_ROUND = 68,
    PERF_USER_AUXTRACE = 71,
    PERF_USER_TIME_CONV = 79,
    PERF_USER_FEATURE = 80,
    PERF_USER_COMPRESSED = 81,
    PERF_USER_COMPRESSED2 = 83,
};

/* Newer than the oldest headers that qprof builds with. */
#define PERF_MISC_BUILD_ID_SIZE (1u << 15)
#define PERF_BRANCH_COUNTERS (1ull << 19)
#define PERF_CONTEXT_DEFERRED ((uint64_t)-640)

/* `qprof record` ends a call chain that did not reach the thread's entry with a second marker of
 * user context. The kernel never writes one, and perf passes over it. */
#define PERF_CHAIN_CUT ((uint64_t)PERF_CONTEXT_USER)
