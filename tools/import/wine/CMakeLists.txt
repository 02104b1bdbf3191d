target_sources(qprof_import PRIVATE
  clock.c
  event.c
  line.c
  log.c
  objects.c
  place.c
  slices.c
  threads.c
  tracker.c
)
