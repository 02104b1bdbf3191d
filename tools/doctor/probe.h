/* The probe is the program that doctor records. It is a process of its own, so that a driver's
 * crash or hang becomes a finding, and there is one for each word size.
 *
 *     probe list        prints "probe: loader VERSION", then "probe: gpu TYPE NAME" for each
 *     probe submit N    submits empty batches to GPU N, in bursts, on each kind of queue
 *     probe spin        runs and sleeps, with no Vulkan
 */
#pragma once

#define PROBE_FILE "qprof/probe"
#define PROBE_LOADER_LINE "probe: loader "
#define PROBE_GPU_LINE "probe: gpu "
#define PROBE_ERROR_LINE "probe: error "
#define PROBE_HARDWARE "hardware "

enum probe_status {
    PROBE_NO_LOADER = 10,
    PROBE_NO_DRIVER = 11,
};
