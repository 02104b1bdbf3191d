/* The timeline has the machine's counters and facts by the names that the recorder gives them. */
#pragma once

#include "common/machine.h"
