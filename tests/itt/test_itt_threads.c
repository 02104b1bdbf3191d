/* Eight threads make names, tasks and counts at once. */
#include "itt.h"

#define MISPLACED                                                                                  \
    "select count(*) from slice s left join slice p on p.id = s.parent_id where s.category = "     \
    "'itt' "                                                                                       \
    "and p.id is not null and (s.name != 'step' or p.name not glob 'job *')"

static void nothing_is_lost(void **state)
{
    struct trace *trace =
        trace_command(&(struct command){.argv = ANNOTATED("threads"), .env = LIST(COLLECTOR)});

    assert_string_equal(trace->warnings, "");
    assert_string_equal(trace_text(trace,
                                   "select depth, count(*), count(distinct name), count(distinct "
                                   "track_id) from slice where category = 'itt' group by 1"),
                        "0\t8000\t1000\t8\n1\t8000\t1\t8");
    assert_int_equal(trace_int(trace, MISPLACED), 0);
    assert_int_equal(trace_int(trace, "select count(distinct value) from counter"), 8000);
}

static void a_full_ring_loses_tasks_but_pairs_none_wrongly(void **state)
{
    struct trace *trace = trace_command(&(struct command){
        .argv = ANNOTATED("threads"), .env = LIST(COLLECTOR, "QPROF_BUFFER_KB=64")});

    assert_contains(trace->warnings, "events were lost");
    assert_between(trace_count(trace, "itt"), 100, 15999);
    assert_int_equal(trace_int(trace, MISPLACED), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(nothing_is_lost),
        TEST(a_full_ring_loses_tasks_but_pairs_none_wrongly),
    };

    return RUN_TESTS(tests, NULL);
}
