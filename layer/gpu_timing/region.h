/* Decides which of a command buffer's regions get marks. A region is what a debug label encloses,
 * or a render pass. One that is left out takes all inside it along, and they are only counted: with
 * no times of their own they would each seem as long as what encloses them. */
#pragma once

#include "gpu_timing/command_buffer.h"

void regions_begin_buffer(struct device *device, struct command_buffer *buffer);

/* Call both. Marks may come between them if the label is admitted. */
bool region_admit_label(struct device *device, struct command_buffer *buffer);
void region_begin_label(struct device *device, struct command_buffer *buffer, const char *text,
                        bool is_admitted);
void region_end_label(struct device *device, struct command_buffer *buffer);
void region_insert_label(struct device *device, struct command_buffer *buffer, const char *text);

/* Call outside the pass, and for a suspended one only at its very beginning and end. */
bool region_begin_pass(struct device *device, struct command_buffer *buffer, struct sb_mark mark,
                       const char *formats);
void region_end_pass(struct device *device, struct command_buffer *buffer);

/* These and region_begin_pass() return whether they wrote a timestamp. A run's beginning pays for
 * its end too. A split ranks one depth further in, so whole passes and runs are served first. */
bool region_mark_run(struct device *device, struct command_buffer *buffer, struct sb_mark mark);
/* Leaves no mark if it can have no timestamp. */
bool region_try_mark_run(struct device *device, struct command_buffer *buffer, struct sb_mark mark);
bool region_begin_run(struct device *device, struct command_buffer *buffer);
/* In a pass whose own timestamps do not bound the run. It ranks with the splits. */
bool region_begin_draws(struct device *device, struct command_buffer *buffer);
bool region_split_run(struct device *device, struct command_buffer *buffer, struct sb_mark end);

/* Returns whether the budget's savings have paid for a run's two marks. */
bool region_afford_run(struct device *device, struct command_buffer *buffer);

/* Call before a buffer's first run outside a pass, if that is not timed, so that the batch does not
 * seem to begin after it. */
void regions_settle_batch_timestamp(struct device *device, struct command_buffer *buffer);

/* Call before the secondary's marks are added to the buffer's. */
void regions_absorb(struct device *device, struct command_buffer *buffer,
                    const struct command_buffer *secondary);
