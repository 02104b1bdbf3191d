/* What must come before what, however long each part of a frame takes.
 *
 * A recording shows only the waits that blocked, and Vulkan's signals. Once one stage is faster,
 * others are waited for that never were. So a thread that hands work to another in most frames is
 * assumed to need the result by the time it next hands anything on, to a thread or to the GPU, or
 * ends a frame. */
#pragma once

#include "analysis/gains/stretch.h"

struct moment {
    struct executor executor;
    int64_t time_ns; /* as recorded */
};

/* `to` is not passed before `from` has been reached. */
struct need {
    struct moment from, to;
    bool is_assumed;
};

typedef VEC(struct need) need_list;

/* Fills an empty list, and marks the waits that give way. Those are the regular ones, the rare
 * ones for a pool that keeps step with the frames, and all in slow frames. The others keep their
 * length. */
void needs_find(need_list *needs, struct stretch *stretch);
