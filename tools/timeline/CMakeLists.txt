qprof_module(timeline clocks.c compile_frames.c profile.c schedule.c stack_slices.c timeline.c)
target_link_libraries(qprof_timeline PUBLIC qprof_util)
