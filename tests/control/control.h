#pragma once

#include "itt/itt.h"
#include "support/test.h"

#define SCRIPTED(...) LIST(TEST_PROGRAM("scripted"), __VA_ARGS__)
#define WITH_QPROF "QPROF_BIN=" BUILD_DIR "/bin/qprof"

static inline const char *report(const char *capture)
{
    return run_ok(&(struct command){.argv = LIST(QPROF, "report", capture)})->out;
}

/* Whether frame `number` is in the trace, with a batch for each of its submits. */
static inline bool has_events_of_frame(struct trace *trace, int number)
{
    return trace_int(trace,
                     "select count(*) from slice f join slice g on g.ts between f.ts and f.ts + "
                     "f.dur where f.name = 'Frame %d' and g.category = 'gpu'",
                     number) >= 4;
}

static inline const char *omissions(struct trace *trace)
{
    return trace_text(trace, "select name from slice where category = 'omitted' order by ts");
}
