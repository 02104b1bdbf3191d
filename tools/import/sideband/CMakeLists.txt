target_sources(qprof_import PRIVATE
  batch_times.c
  batches.c
  calls.c
  clock_test.c
  compiles.c
  counters.c
  describe.c
  displays.c
  edges.c
  frames.c
  gpu_clock.c
  itt.c
  itt_excerpt.c
  itt_metadata.c
  labels.c
  last_watch.c
  losses.c
  match.c
  objects.c
  parse.c
  reader.c
  recording.c
  records.c
)
target_link_libraries(qprof_import PRIVATE Vulkan::Headers m)
