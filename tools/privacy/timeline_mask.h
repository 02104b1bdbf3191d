/* Hides users' names in a timeline, and so in every report, page and trace that is made of it. */
#pragma once

#include "import/import.h"

/* Call it once `inputs` have been read, which needs the true paths. */
void timeline_mask_users(struct timeline *timeline, const struct import_options *inputs);
