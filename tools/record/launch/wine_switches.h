/* Switches on what Wine, Proton, DXVK and vkd3d-proton can tell about a game. These set variables
 * in the environment, for the program to inherit, so call them before making any thread. */
#pragma once

#include "record/capture/folder.h"

void wine_switches_enable_labels(void);

void wine_queue_profile_begin(const struct folder *folder);
void wine_queue_profile_end(const struct folder *folder);

/* Wine logs to standard error. Returns the file that the program must have there, or prints why
 * not and returns -1. */
int wine_log_begin(const struct folder *folder);
/* Closes the file, and says where the program's messages are. */
void wine_log_end(const struct folder *folder, int fd);
