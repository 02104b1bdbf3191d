/* What GPU timing keeps for a device. gpu_timing.h makes it. */
#pragma once

#include "dispatch/device.h"
#include "gpu_timing/budget.h"
#include "gpu_timing/habits.h"
#include "gpu_timing/mark_queries.h"

/* Who resets the queries of secondary command buffers. It is settled once: see command_buffer.c. */
enum secondary_resets {
    SECONDARY_RESETS_UNSETTLED,
    SECONDARY_RESETS_AT_SUBMIT,
    SECONDARY_RESETS_OWN,
};

#define UNUSED_PIPELINE_BITS 14

struct device_timing {
    atomic_bool lost_view_count; /* a multiview render pass could not be noted */
    _Atomic enum secondary_resets secondary_resets;
    _Atomic uint32_t secondary_depth; /* of labels, where secondaries were last executed */

    struct handle_map fences;           /* see completion.c */
    struct handle_map command_pools;    /* to struct command_pool */
    struct handle_map command_buffers;  /* to struct command_buffer */
    struct handle_map multiview_passes; /* to the most views of a subpass */
    struct handle_map pass_formats;     /* to the text of a pass's mark */
    struct handle_map view_formats;     /* the same, for an image view that can be an attachment */
    struct handle_map image_formats;    /* the VkFormat of an image that can be uploaded to */
    _Atomic uint64_t unused_pipelines[1 << UNUSED_PIPELINE_BITS]; /* see run.c */
    struct mark_queries mark_queries;
    struct budget budget;
    struct habits habits;

    /* The monitor's. */
    struct device *next_monitored;
    int64_t next_reading_ns;
};
