/* A soft-edged disc, as sprite.vert reads it. The window spans -1 to 1. */
#pragma once

struct sprite {
    float x, y, radius;
    float colour[4];
};
