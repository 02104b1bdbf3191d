/* What rides along with a game, and what its samples on the critical path cost an ordinary frame.
 */
#pragma once

#include "analysis/critical_path/path.h"

enum overhead {
    OVERHEAD_NONE,
    OVERHEAD_VALIDATION,
    OVERHEAD_OVERLAY,
    OVERHEAD_LOGGING, /* Wine's, DXVK's or vkd3d's */
};

struct overhead_time {
    enum overhead kind;
    const char *module; /* an overlay's file; otherwise empty */
    double ns;
    int64_t samples;
};

/* A zeroed one is empty. */
struct overheads {
    VEC(struct overhead_time) times;
    VEC(uint16_t) ids; /* by stack: 0 until it is known, then 1 for none, or 2 plus an index */
    size_t frame_count;
    double frames_ns;
};

void overheads_add_frame(struct overheads *overheads, struct analysis *analysis,
                         const struct frame_row *row, const struct path *path);
void overheads_finish(struct overheads *overheads);

/* Whose work the stack's innermost function does. `module` is set as in `overhead_time`. */
enum overhead overhead_of(struct analysis *analysis, stack_id stack, const char **module);
bool overhead_is_validation(const char *module);
