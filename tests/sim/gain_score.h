/* Checks predicted gains by playing the same game again without the work. A zeroed score is empty.
 */
#pragma once

#include <stdio.h>

#include "game.h"

/* Of the median frame time. */
#define GAIN_TOLERANCE 0.1

struct gain_score {
    unsigned count, close;
    unsigned subtraction_close; /* how often it would have done to subtract the time on the path */
};

/* Describes each miss on `misses`, unless that is NULL. */
void gain_score_add_game(struct gain_score *score, struct game_options options, FILE *misses);
