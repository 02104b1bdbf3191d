/* The sideband reader, on files that are built by hand, cut or damaged. */
#include "support/sideband_file.h"
#include "support/unit.h"

#include <errno.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "support/analysed.h"

#define VERSION_1 (SOURCE_DIR "/tests/data/sideband-1.qprof")

#define FENCE 0xf0
#define SEMAPHORE 0x50
#define OPERANDS(...) (struct sb_operand[]){__VA_ARGS__}, sizeof((struct sb_operand[]){__VA_ARGS__})

static struct sb_record *add_call(struct sideband_file *file, enum sb_call_id id, int64_t begin_ns,
                                  const struct sb_operand *operands, size_t size)
{
    struct sb_call call = {begin_ns, begin_ns + 10, SIDEBAND_PID, VK_SUCCESS, 1, id};

    return SIDEBAND_ADD(file, SB_CALL, call, operands, size);
}

/* One device, whose ticks are 2 ns and count from 0 ns, with a queue, a fence and a semaphore. */
static struct sideband_file *begin_file(void)
{
    struct sideband_file *file = sideband_file_create();
    struct sb_device device = {.time_ns = 1, .device = 1, .timestamp_period_ns = 2};
    struct sb_queue queue = {.handle = 1, .queue = 1, .device = 1, .timestamp_bits = 64};
    struct sb_object fence = {2, FENCE, 0, 0, 1, VK_OBJECT_TYPE_FENCE, SB_OBJECT_CREATED};
    struct sb_object semaphore = {
        2, SEMAPHORE, 0, 0, 1, VK_OBJECT_TYPE_SEMAPHORE, SB_OBJECT_CREATED, SB_OBJECT_TIMELINE};

    SIDEBAND_ADD(file, SB_DEVICE, device, "gpu\0\0\0\0", 8);
    SIDEBAND_ADD(file, SB_QUEUE, queue, NULL, 0);
    SIDEBAND_ADD(file, SB_OBJECT, fence, NULL, 0);
    SIDEBAND_ADD(file, SB_OBJECT, semaphore, NULL, 0);
    return file;
}

/* Chunk N covers the time from 1000 N on, and its batch runs from 100 to 200 of that. */
static void add_batch_chunk(struct sideband_file *file, uint32_t number)
{
    int64_t base_ns = 1000 * (int64_t)number;
    struct sb_calibration pair = {(base_ns + 10) / 2, base_ns + 10, base_ns + 10, .device = 1};
    struct sb_batch_times times = {
        number, (base_ns + 100) / 2, (base_ns + 200) / 2, base_ns + 900, 1, 0, 1};

    sideband_add_chunk(file, SB_EVENTS, number, base_ns + 1000);
    SIDEBAND_ADD(file, SB_CALIBRATION, pair, NULL, 0);
    add_call(file, SB_CALL_QueueSubmit, base_ns + 50,
             OPERANDS({SB_OP_BATCH, SB_TIMED, 1, 0, number}));
    SIDEBAND_ADD(file, SB_BATCH_TIMES, times, NULL, 0);
}

static struct sideband_result *read_file(const struct sideband_file *file)
{
    return sideband_read(file->bytes, file->size);
}

static void ticks_become_slices_on_the_host_clock(void **state)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    add_batch_chunk(file, 1);
    struct sideband_result *result = read_file(file);

    assert_string_equal(result->messages, "");
    assert_string_equal(sideband_slices(result, CATEGORY_VULKAN),
                        "vkQueueSubmit 50-60\nvkQueueSubmit 1050-1060\n");
    assert_string_equal(sideband_slices(result, CATEGORY_GPU), "batch 100-200\nbatch 1100-1200\n");
    assert_int_equal(result->timeline.edges.count, 2);
}

/* A real GPU may write the first timestamp early, if the wait is for a later stage. */
static void a_batch_begins_no_earlier_than_the_signal_that_it_waited_for(void **state)
{
    struct sideband_file *file = begin_file();
    struct sb_calibration pair = {5, 10, 10, .device = 1};
    struct sb_batch_times times = {0, 50, 400, 900, 1, 0, 1};

    sideband_add_chunk(file, SB_EVENTS, 0, 1000);
    SIDEBAND_ADD(file, SB_CALIBRATION, pair, NULL, 0);
    add_call(file, SB_CALL_QueueSubmit, 50,
             OPERANDS({SB_OP_BATCH, SB_TIMED, 1}, {SB_OP_WAIT_SEMAPHORE, 0, 0, SEMAPHORE, 1}));
    add_call(file, SB_CALL_SignalSemaphore, 600,
             OPERANDS({SB_OP_SIGNAL_SEMAPHORE, 0, 0, SEMAPHORE, 1}));
    SIDEBAND_ADD(file, SB_BATCH_TIMES, times, NULL, 0);

    assert_string_equal(sideband_slices(read_file(file), CATEGORY_GPU), "batch 600-800\n");
}

static void chunks_decode_without_those_that_were_dropped(void **state)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 2);
    add_batch_chunk(file, 5);
    struct sideband_result *result = read_file(file);

    assert_string_equal(sideband_slices(result, CATEGORY_GPU),
                        "batch 2100-2200\nbatch 5100-5200\n");
    assert_string_equal(sideband_slices(result, CATEGORY_LOST),
                        "part of the file is missing 1-3000\n"
                        "part of the file is missing 3000-6000\n");
}

static size_t edges_into_a_fence_wait(uint32_t sequence)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    add_call(file, SB_CALL_QueueSubmit, 300,
             OPERANDS({SB_OP_BATCH, SB_UNTIMED_EMPTY, 1, 0, 1}, {SB_OP_SIGNAL_FENCE, 0, 0, FENCE}));
    sideband_add_chunk(file, SB_EVENTS, sequence, 9000);
    add_call(file, SB_CALL_WaitForFences, 8000,
             OPERANDS({SB_OP_WAIT_FENCE, SB_SYNC_READY, 0, FENCE}));

    struct sideband_result *result = read_file(file);
    size_t count = 0;
    vec_foreach (edge, &result->timeline.edges)
        count += edge->kind == EDGE_WAKE;
    return count;
}

/* The fence may have been reset and submitted again meanwhile. */
static void no_arrow_crosses_a_dropped_chunk(void **state)
{
    assert_int_equal(edges_into_a_fence_wait(1), 1);
    assert_int_equal(edges_into_a_fence_wait(2), 0);
}

static bool reports_a_last_batch_without_times(enum sb_gap_reason after_it)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    add_call(file, SB_CALL_QueueSubmit, 950, OPERANDS({SB_OP_BATCH, SB_TIMED, 1, 0, 1}));
    file->header->unwritten_reason = after_it;
    file->header->unwritten_until_ns = 5000;

    bool is_reported = false;
    const struct report *report = analyse(&read_file(file)->timeline, WHOLE_SCOPE)->report;
    vec_foreach (caveat, &report->caveats)
        is_reported |= !strcmp(caveat->id, "gpu_times");
    return is_reported;
}

static void a_batch_that_is_in_flight_at_the_last_stop_lacks_nothing(void **state)
{
    assert_true(reports_a_last_batch_without_times(SB_GAP_WRITE_FAILED));
    assert_false(reports_a_last_batch_without_times(SB_GAP_STOPPED));
}

static void what_a_newer_layer_adds_is_skipped(void **state)
{
    struct sideband_file *file = begin_file();
    struct {
        struct sb_call call;
        uint64_t new_field;
    } longer = {{300, 310, SIDEBAND_PID, VK_SUCCESS, 1, SB_CALL_ResetFences}, UINT64_MAX};

    add_batch_chunk(file, 0);
    SIDEBAND_ADD(file, 9999, longer, "QCHK", 4);
    SIDEBAND_ADD(file, SB_CALL, longer, NULL, 0);
    add_call(file, SB_CALL_FreeMemory, 400, OPERANDS({9999, 1, 2, 3, 4}));
    struct sideband_result *result = read_file(file);

    assert_string_equal(result->messages, "");
    assert_string_equal(sideband_slices(result, CATEGORY_VULKAN),
                        "vkQueueSubmit 50-60\nvkResetFences 300-310\nvkFreeMemory 400-410\n");
}

static void a_cut_file_is_read_up_to_the_cut(void **state)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    size_t cut_at = file->size;
    add_call(file, SB_CALL_ResetFences, 500, NULL, 0);
    struct sideband_result *result = sideband_read(file->bytes, file->size - 1);

    assert_true(result->ok);
    assert_string_equal(
        result->messages,
        scratch_printf("qprof: file: cut off at byte %zu; kept the 8 records before it\n", cut_at));
    assert_string_equal(sideband_slices(result, CATEGORY_GPU), "batch 100-200\n");
}

static void reading_goes_on_after_damage(void **state)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    add_call(file, SB_CALL_ResetFences, 500, NULL, 0)->size = 3;
    add_batch_chunk(file, 1);
    struct sideband_result *result = read_file(file);

    assert_contains(result->messages, "file: damaged at byte");
    assert_string_equal(sideband_slices(result, CATEGORY_GPU), "batch 100-200\nbatch 1100-1200\n");
    assert_contains(sideband_slices(result, CATEGORY_LOST), "missing");
}

static void a_record_that_makes_no_sense_is_counted(void **state)
{
    struct sideband_file *file = begin_file();

    add_batch_chunk(file, 0);
    add_call(file, SB_CALL_ResetFences, -500, NULL, 0);
    struct sideband_result *result = read_file(file);

    assert_contains(result->messages, "makes no sense; skipped 1 of that kind");
    assert_string_equal(sideband_slices(result, CATEGORY_VULKAN), "vkQueueSubmit 50-60\n");
}

static void a_file_with_nothing_to_read_says_why(void **state)
{
    struct sideband_file *file = begin_file();

    file->header->write_errno = ENOSPC;
    assert_contains(sideband_read(file->bytes, 20)->messages, "cut off inside its header");
    assert_contains(sideband_read(file->bytes, sizeof(*file->header))->messages, "No space left");

    file->header->version = SB_VERSION + 1;
    assert_false(read_file(file)->ok);
    assert_contains(read_file(file)->messages, "a newer qprof");
}

static void no_cut_or_damage_upsets_the_reader(void **state)
{
    size_t size;
    const char *bytes = scratch_read(VERSION_1, &size);

    sideband_read_all_damaged((const uint8_t *)bytes, size);
}

/* Presents at 100 and 200 ns with these ids, and reports of them. */
static const char *display_times(const uint64_t ids[2], const uint64_t displayed_ns[2])
{
    const uint64_t swapchain = 0x5c, epoch_ns = 7000;
    struct sideband_file *file = begin_file();

    sideband_add_chunk(file, SB_EVENTS, 0, 1000);
    for (int i = 0; i < 2; i++) {
        struct sb_display report = {900,       epoch_ns + 900, epoch_ns + displayed_ns[i],
                                    swapchain, ids[i],         SB_OP_GOOGLE_PRESENT_ID,
                                    1};
        add_call(file, SB_CALL_QueuePresentKHR, 100 + 100 * i,
                 OPERANDS({SB_OP_FRAME, 0, 0, swapchain, i},
                          {SB_OP_GOOGLE_PRESENT_ID, 0, 0, swapchain, ids[i]}));
        SIDEBAND_ADD(file, SB_DISPLAY, report, NULL, 0);
    }

    struct sideband_result *result = read_file(file);
    const struct frame *frames = result->timeline.graphics.frames.items;
    return scratch_printf("%d %d%s", (int)frames[0].displayed_ns, (int)frames[1].displayed_ns,
                          *result->messages ? " warned" : "");
}

static void a_display_time_is_used_only_if_it_fits_one_present(void **state)
{
    const uint64_t distinct[] = {1, 2}, repeated[] = {1, 1};

    assert_string_equal(display_times(distinct, (uint64_t[]){300, 400}), "300 400");
    assert_string_equal(display_times(repeated, (uint64_t[]){150, 400}), "150 400");
    assert_string_equal(display_times(repeated, (uint64_t[]){300, 400}), "0 0 warned");
    assert_string_equal(display_times(distinct, (uint64_t[]){50, 1000000000}), "0 0 warned");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(ticks_become_slices_on_the_host_clock),
        TEST(a_batch_begins_no_earlier_than_the_signal_that_it_waited_for),
        TEST(chunks_decode_without_those_that_were_dropped),
        TEST(no_arrow_crosses_a_dropped_chunk),
        TEST(a_batch_that_is_in_flight_at_the_last_stop_lacks_nothing),
        TEST(what_a_newer_layer_adds_is_skipped),
        TEST(a_cut_file_is_read_up_to_the_cut),
        TEST(reading_goes_on_after_damage),
        TEST(a_record_that_makes_no_sense_is_counted),
        TEST(a_file_with_nothing_to_read_says_why),
        TEST(no_cut_or_damage_upsets_the_reader),
        TEST(a_display_time_is_used_only_if_it_fits_one_present),
    };

    return RUN_TESTS(tests, NULL);
}
