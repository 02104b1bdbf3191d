/* The lines that `perf script` prints. Parsing writes NULs into a line, and points into it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "name [pid/]tid [[cpu]] seconds: [period] [event:] [rest]" */
struct script_sample {
    const char *name;
    int32_t pid; /* 0 if it is not shown */
    int32_t tid;
    uint32_t cpu; /* UINT32_MAX if it is not shown */
    int64_t time_ns;
    uint64_t period;
    const char *event;
    char *rest; /* the sample's one frame if it has no stack, or a tracepoint's fields */
};

/* "address [function[+0xoffset]] [(path)]" */
struct script_frame {
    uint64_t address;
    const char *function; /* empty if it is not known */
    const char *path;     /* empty if it is not known */
    bool is_inlined;
};

/* Whether the line has an address as perf pads them, whatever fields are around it. */
bool script_has_address(const char *line);
bool script_has_time(char *line);

/* Both leave the line as it was if they return false. */
bool script_parse_sample(char *line, struct script_sample *sample);
bool script_parse_frame(char *line, struct script_frame *frame);
