/* redraw COUNT: presents COUNT frames, and prints what a frame costs all its threads. */
#include "programs/common/sketch.h"
#include "timed_work.h"

#define WARM_UP_FRAMES 50

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    struct sketch sketch;

    if (count <= 0)
        die("usage: redraw COUNT");
    sketch_init(&sketch);
    for (int i = 0; i < WARM_UP_FRAMES; i++)
        sketch_draw(&sketch);

    say_begin();
    double begin_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        sketch_draw(&sketch);
    say_end("frame_cpu_us", (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - begin_ns) / 1e3 / (double)count);
    sketch_finish(&sketch);
    return 0;
}
