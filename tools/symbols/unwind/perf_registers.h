/* The registers in a perf sample, as the unwinder numbers them. */
#pragma once

#include "formats/perf_record.h"
#include "symbols/unwind/unwind.h"

enum perf_cpu_family {
    PERF_CPU_OTHER,
    PERF_CPU_X86,
    PERF_CPU_ARM64,
    PERF_CPU_ARM,
};

/* `machine` is what `uname -m` prints. */
enum perf_cpu_family perf_cpu_family(const char *machine);

/* The sample_regs_user that unwinding needs, or 0 where qprof cannot unwind. */
uint64_t perf_register_mask(enum perf_cpu_family family);

/* Fills all of `input` but its address space. False if the sample cannot be unwound. */
bool perf_unwind_input(struct unwind_input *input, enum perf_cpu_family family,
                       const struct perf_record *record);
