target_sources(qprof_import PRIVATE
  clock.c
  event.c
  line.c
  log.c
  objects.c
  place.c
  ports.c
  profile_clock.c
  profile_events.c
  queue_profile.c
  slices.c
  threads.c
  tracker.c
)

pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15)
target_link_libraries(qprof_import PRIVATE PkgConfig::JSON_C)
