#pragma once

#include "support/test.h"

#define COLLECTOR "INTEL_LIBITTNOTIFY64=" BUILD_DIR "/lib/libqprof_itt.so"
#define ANNOTATED(scenario) LIST(TEST_PROGRAM("annotated"), scenario)
#define ARG(key) "extract_arg(arg_set_id, 'debug." key "')"
