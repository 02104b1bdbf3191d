#include "bystanders.h"

#include "clock.h"

#include <math.h>
#include <stdlib.h>

static void mix_audio(void *data)
{
    const struct bystanders *bystanders = data;
    volatile float level = 0;

    while (!bystanders->stop) {
        for_cpu_ms (1) {
            for (int i = 0; i < 2000; i++)
                level = 0.5f * level + sinf((float)i);
        }
        sleep_ms(4);
    }
}

static void transcode_texture(double ms)
{
    volatile unsigned block = 1;

    for_cpu_ms (ms) {
        for (unsigned i = 0; i < 20000; i++)
            block = block * 31 + i;
    }
}

/* Its bursts are as long as a hitch, and look like one. */
static void stream_textures(void *data)
{
    const struct bystanders *bystanders = data;
    unsigned state = 1;

    while (!bystanders->stop) {
        transcode_texture(5 + rand_r(&state) % 150);
        sleep_ms(5 + rand_r(&state) % 150);
    }
}

void bystanders_init(struct bystanders *bystanders)
{
    bystanders->stop = false;
    worker_init(&bystanders->audio, "audio");
    worker_init(&bystanders->streamer, "streamer");
    worker_post(&bystanders->audio, mix_audio, bystanders);
    worker_post(&bystanders->streamer, stream_textures, bystanders);
}

void bystanders_finish(struct bystanders *bystanders)
{
    bystanders->stop = true;
    worker_finish(&bystanders->audio);
    worker_finish(&bystanders->streamer);
}
