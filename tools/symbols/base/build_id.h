#pragma once

#include "formats/build_id.h"
