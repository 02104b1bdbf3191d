/* How the machine is set up, for a capture's facts and for `qprof doctor`. */
#pragma once

#include "record/machine/kernel_file.h"

#define MACHINE_MAX_CPUS 1024

/* Calls `add` for each MACHINE_FACT_ of common/machine.h that the machine has. Here and in the
 * rest of this folder, `root` holds proc/ and sys/, and is "" for the real ones. */
void machine_setup_read(const char *root,
                        void (*add)(void *data, const char *key, const char *value), void *data);

/* Which CPUs are online, by number. Returns one more than the highest. */
size_t machine_online_cpus(const char *root, bool is_online[MACHINE_MAX_CPUS]);
