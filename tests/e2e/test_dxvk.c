/* A D3D11 game on real DXVK and Wine. */
#include "wine/wine.h"

#define FRAMES 60

static struct wine_run game;
static struct trace *trace;

static int record_game(void **state)
{
    game = wine_record(&(struct wine_command){
        .argv = LIST(TEST_PROGRAM("game.exe"), "frames=60", "stall=40", "compile=1"),
        .options = LIST("--labels", "--wine-log"),
    });
    assert_contains(game.process->out, "presented=60");
    trace = trace_convert(game.capture);
    return 0;
}

static void every_present_is_a_frame_with_gpu_work(void **state)
{
    assert_int_equal(trace_count(trace, "frame"), FRAMES);
    assert_true(trace_slices(trace, "category = 'gpu' and dur > 0") >= FRAMES);
    assert_string_equal(trace_text(trace,
                                   "select distinct thread.name from slice join thread_track "
                                   "on track_id = thread_track.id join thread using (utid) "
                                   "where slice.name = 'vkQueuePresentKHR'"),
                        "dxvk-submit");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_present_is_a_frame_with_gpu_work),
    };

    return RUN_TESTS(tests, record_game);
}
