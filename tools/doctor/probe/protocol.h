/* The probe is the program that doctor records. It is a process of its own, so that a driver's
 * crash or hang becomes a finding, and there is one for each word size.
 *
 *     probe list        prints "probe: loader VERSION", then "probe: gpu TYPE NAME" for each
 *     probe submit N    submits empty batches to GPU N, in bursts, on each kind of queue
 *     probe spin        runs and sleeps, with no Vulkan
 *     probe describe N  prints "probe: driver TEXT", then "probe: queue FAMILY (KIND)" for each
 *     probe times N.F   runs batches on family F, and prints "probe: batch BEGIN_NS LENGTH_NS" for
 *                       each, by its own timestamps; BEGIN_NS is 0 without a calibrated clock
 *     probe costs N.F   prints "probe: costs SUBMIT_NS FRAME_NS LABELLED_FRAME_NS LABEL_COUNT"
 */
#pragma once

#ifndef VK_NO_PROTOTYPES
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan_core.h>

#define PROBE_FILE "qprof/probe"
#define PROBE_LOADER_LINE "probe: loader "
#define PROBE_GPU_LINE "probe: gpu "
#define PROBE_ERROR_LINE "probe: error "
#define PROBE_DRIVER_LINE "probe: driver "
#define PROBE_QUEUE_LINE "probe: queue "
#define PROBE_BATCH_LINE "probe: batch "
#define PROBE_COSTS_LINE "probe: costs "
#define PROBE_HARDWARE "hardware "

/* Names a folder with the loader to use. */
#define PROBE_LOADER_VARIABLE "PROBE_LOADER_FOLDER"

/* The bursts span several of the layer's readings of the GPU's clock. */
#define PROBE_BURSTS 8
#define PROBE_PAUSE_NS 80000000
#define PROBE_FRAME_FILLS 2000

enum probe_status {
    PROBE_NO_LOADER = 10,
    PROBE_NO_DRIVER = 11,
};

static inline const char *probe_queue_kind(VkQueueFlags flags)
{
    return flags & VK_QUEUE_GRAPHICS_BIT  ? "graphics"
           : flags & VK_QUEUE_COMPUTE_BIT ? "compute"
                                          : "transfer";
}
