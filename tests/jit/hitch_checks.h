/* For scripts that compile `heavy` in frame 30 of 60, and mark their frames with FRAME_LIBRARY. */
#pragma once

#include <json.h>
#include <stdbool.h>

#define FRAME_LIBRARY (BUILD_DIR "/tests/lib/libframe.so")

/* Returns the capture. */
const char *record_frames(const char *const *command);

/* Frame 30, among the report's hitches. */
json_object *find_slow_frame(const char *capture);

/* Records the command, and checks that the report blames the compiler, for code whose name matches
 * a shell pattern. */
void assert_compile_is_blamed(const char *const *command, const char *pattern, bool inferred);
