/* Draws and presents frames, with some in flight. For one thread. */
#pragma once

#include "pipeline.h"
#include "sprite.h"
#include "swapchain.h"

#define RENDERER_MAX_IN_FLIGHT 3
#define RENDERER_MAX_SPRITES 2048

/* Sprites that are drawn in a render pass of their own, under a debug label. */
struct draw_list {
    const char *label;
    const struct sprite *sprites;
    uint32_t count;
    uint32_t overdraw; /* how many more times the last sprite is drawn */
};

struct frame {
    VkCommandBuffer commands;
    VkSemaphore acquired;
    VkFence done;
    struct buffer sprites;
};

struct renderer {
    struct device device;
    struct pipeline pipeline;
    struct swapchain swapchain;
    VkCommandPool pool;
    struct frame frames[RENDERER_MAX_IN_FLIGHT];
    unsigned in_flight, next;
    uint32_t image_index;
    bool holds_image; /* that a rehearsal has acquired, and waited for */
};

void renderer_init(struct renderer *renderer, unsigned in_flight);
void renderer_finish(struct renderer *renderer);

/* Waits until one more frame may be in flight. Call it before each renderer_draw(). */
void renderer_wait(struct renderer *renderer);

/* There must be at least one list. Unless `screenshot` is NULL, this also waits for the frame and
 * writes it to that file as a PPM. */
void renderer_draw(struct renderer *renderer, const struct draw_list *lists, unsigned list_count,
                   const char *screenshot);

/* Draws without presenting, before the first frame. Returns how many ms that took. */
double renderer_rehearse(struct renderer *renderer, const struct draw_list *list);
