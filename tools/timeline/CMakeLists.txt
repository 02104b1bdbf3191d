qprof_module(timeline clocks.c profile.c timeline.c)
target_link_libraries(qprof_timeline PUBLIC qprof_util)
