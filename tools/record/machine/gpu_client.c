#include "record/machine/gpu_client.h"

#include "record/machine/kernel_file.h"
#include "util/alloc.h"

/* Video and copying have engines of their own, which take nothing from a game's drawing. */
static const struct {
    const char *key, *capacity;
    bool is_in_cycles;
} engines[GPU_ENGINE_COUNT] = {
    {"drm-engine-gfx:", "drm-engine-capacity-gfx:", false},
    {"drm-engine-render:", "drm-engine-capacity-render:", false},
    {"drm-engine-compute:", "drm-engine-capacity-compute:", false},
    {"drm-cycles-rcs:", "drm-engine-capacity-rcs:", true},
    {"drm-cycles-ccs:", "drm-engine-capacity-ccs:", true},
};

static uint64_t parse_size(const char *text)
{
    char *unit;
    uint64_t size = strtoull(text, &unit, 10);

    return size << (!strncmp(unit, " KiB", 4) ? 10 : !strncmp(unit, " MiB", 4) ? 20 : 0);
}

bool gpu_client_read(struct gpu_client *client, int64_t now_ns)
{
    char text[4096];

    kernel_file_read(client->fdinfo, text, sizeof(text));
    const char *id = kernel_text_find(text, "drm-client-id:");
    if (!id || (client->read_ns && client->id != strtoull(id, NULL, 10)))
        return false;
    client->id = strtoull(id, NULL, 10);

    /* All engines count the same cycles. A GPU that only computes has no line for rcs. */
    uint64_t all_cycles =
        kernel_total_advance(&client->gpu_cycles, now_ns,
                             MAX(kernel_text_number(text, "drm-total-cycles-rcs:"),
                                 kernel_text_number(text, "drm-total-cycles-ccs:")));
    double passed_ns = (double)(now_ns - client->read_ns), busy_ns = 0;

    client->has_worked = false;
    for (size_t i = 0; i < GPU_ENGINE_COUNT; i++) {
        uint64_t total = kernel_text_number(text, engines[i].key);
        double used = (double)kernel_total_advance(&client->engines[i], now_ns, total);
        client->has_worked |= client->read_ns ? used > 0 : total > 0;
        if (engines[i].is_in_cycles)
            used = all_cycles ? used * passed_ns / (double)all_cycles : 0;
        busy_ns =
            MAX(busy_ns, used / (double)MAX(kernel_text_number(text, engines[i].capacity), 1));
    }
    client->busy_ns = (int64_t)MIN(busy_ns, (double)now_ns);
    client->read_ns = now_ns;

    const char *evicted = kernel_text_find(text, "amd-evicted-vram:");
    client->tells_evicted = evicted;
    client->evicted_bytes = evicted ? parse_size(evicted) : 0;
    return true;
}
