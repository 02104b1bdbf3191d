/* busy_frames COUNT: presents COUNT frames, each after a fixed amount of work. */
#include "programs/common/sketch.h"
#include "timed_work.h"

#define WARM_UP_FRAMES 10
#define STEPS 8000000

static void run_frames(struct sketch *sketch, long count)
{
    for (long frame = 0; frame < count; frame++) {
        uint64_t state = 1;
        for (int i = 0; i < STEPS; i++) {
            state = state * state + 1;
            __asm__ volatile("" : "+r"(state));
        }
        sketch_draw(sketch);
    }
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    struct sketch sketch;

    if (count <= 0)
        die("usage: busy_frames COUNT");
    sketch_init(&sketch);
    run_frames(&sketch, WARM_UP_FRAMES);

    say_begin();
    run_frames(&sketch, count);
    say_end("frames", (double)count);
    sketch_finish(&sketch);
    return 0;
}
