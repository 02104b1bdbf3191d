/* A queue profile says when a fence was reached, but not who was waiting for it, nor who handed a
 * queue its work. This infers both. */
#pragma once

#include "import/wine/vkd3d_notes.h"

/* The notes have their batches. */
void vkd3d_waits_add(struct timeline *timeline, const vkd3d_note_list *notes, process_id process);
