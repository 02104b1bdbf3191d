qprof_module(timeline clocks.c compile_frames.c pid_namespaces.c profile.c sample_runs.c schedule.c stack_slices.c timeline.c
  wine_helpers.c wine_ids.c)
target_sources(qprof_timeline PRIVATE jit.c jit_name.c jit_places.c jit_slices.c)
target_link_libraries(qprof_timeline PUBLIC qprof_util)
