#include "timeline/clocks.h"

void clocks_add(struct clocks *clocks, struct clock_reading reading)
{
    vec_push(&clocks->readings, reading);
}

void clocks_finish(struct clocks *clocks)
{
    vec_finish(&clocks->readings);
}
