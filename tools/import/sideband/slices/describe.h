/* Vulkan's numbers and the game's objects, as users read them in a slice's arguments. */
#pragma once

#include "import/sideband/recording.h"

/* A slice describes this many objects of a kind, and only counts the rest. */
#define MAX_DESCRIBED 8

/* These return a static string, or NULL for a value that they do not know. */
const char *call_name(uint32_t call);
const char *result_name(int32_t result);
const char *stage_name(uint32_t stage);
const char *present_mode_name(const struct object *swapchain);

/* Arguments of the slice that was added last. The first of a kind is "fence", the next "fence_1",
 * and so on: `ordinal` counts them. */
void describe_value(struct recording *recording, const char *key, unsigned ordinal,
                    enum arg_type type, uint64_t value);
void describe_text(struct recording *recording, const char *key, unsigned ordinal,
                   const char *text);
/* By its name if it has one, and else by its handle. */
void describe_object(struct recording *recording, const struct call *call, const char *key,
                     unsigned ordinal, VkObjectType type, uint64_t handle);
/* A fence or a semaphore, with the timeline value and whether another process shares it. */
void describe_sync(struct recording *recording, const struct call *call, const char *key,
                   unsigned ordinal, VkObjectType type, const struct sb_operand *operand);
