/* The threads of a game that no frame waits for. */
#pragma once

#include "engine.h"

void bystanders_start(const struct engine *engine, struct actor *parent);
