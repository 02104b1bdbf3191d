/* Lets a queue profile take the place of the layer's recording: its presents end frames, its queues
 * run batches, and its threads compile and wait. */
#pragma once

#include "import/wine/vkd3d_notes.h"

/* Takes joined notes. Where the layer has recorded the process, which it does more exactly, this
 * only gives the pipelines that were made their PSO hashes. */
void vkd3d_work_add(struct timeline *timeline, vkd3d_note_list *notes, process_id process);
