/* Counts a command buffer's work, and times it where the game has no labels. A run is commands of
 * one kind in a row, or the draws of a pass. As far as the budget goes, it is split where the
 * pipeline changes. Beyond that, the budget's savings time a pipeline that breaks its habits. */
#pragma once

#include "gpu_timing/command_buffer.h"

/* So that its first use is marked. Any thread may call. */
void runs_note_pipeline(struct device *device, uint64_t pipeline);

void runs_change(struct device *device, struct command_buffer *buffer, enum sb_run_kind kind,
                 uint64_t pipeline);

/* Call before the driver's command. */
static inline void runs_add(struct device *device, struct command_buffer *buffer,
                            enum sb_run_kind kind)
{
    uint64_t pipeline = kind <= SB_RUN_RAYS ? buffer->runs.bound[kind] : 0;

    if (kind != buffer->runs.kind || pipeline != buffer->runs.pipeline)
        runs_change(device, buffer, kind, pipeline);
    buffer->runs.pushed = 0;
}

/* The same, for draws, dispatches and ray tracing. */
static inline void runs_count(struct device *device, struct command_buffer *buffer,
                              enum sb_run_kind kind, struct sb_count work)
{
    runs_add(device, buffer, kind);
    buffer->runs.uncounted.commands += work.commands;
    buffer->runs.uncounted.size += work.size;
}

/* Call before anything that belongs to no run. In a pass, the rest of its draws then have none. */
void runs_break(struct device *device, struct command_buffer *buffer);

void runs_begin_label(struct device *device, struct command_buffer *buffer, const char *text);
void runs_end_label(struct device *device, struct command_buffer *buffer);

/* Call before any pass begins. */
void runs_before_pass(struct device *device, struct command_buffer *buffer);
/* For a pass that is timed and in one part. Its own timestamps begin its first run and end its
 * last. */
void runs_begin_pass(struct command_buffer *buffer);
/* For a part of a suspended pass, or a secondary that continues a pass. */
void runs_begin_part(struct command_buffer *buffer);
/* Call before the driver's command, also for the last subpass. `buffer` may be NULL. */
void runs_end_subpass(struct device *device, struct command_buffer *buffer);
void runs_end_pass(struct device *device, struct command_buffer *buffer);

void runs_end_buffer(struct device *device, struct command_buffer *buffer);
