/* Presents 120 frames. From frame 60 on, each also runs cull() for 12 ms. */
#include "common/sketch.h"
#include "cpu/burn.h"

FUNCTION static void cull(void)
{
    burn(12);
}

int main(void)
{
    struct sketch sketch;

    sketch_init(&sketch);
    for (int frame = 0; frame < 120; frame++) {
        if (frame >= 60)
            cull();
        sketch_draw(&sketch);
    }
    sketch_finish(&sketch);
    return 0;
}
