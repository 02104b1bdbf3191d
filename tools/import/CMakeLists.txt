pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15)
find_package(LibArchive REQUIRED)

qprof_module(import
  base/jit_files.c
  base/jit_frames.c
  base/stack_builder.c
  base/stack_queue.c
  copies.c
  file_kinds.c
  import.c
  io/archive_reader.c
  io/gzip_stream.c
  io/text_stream.c
  jit/readers.c
  notes/growths.c
  notes/record_notes.c
  perf/perf_clock.c
  perf/perf_data.c
  perf/perf_feed.c
  perf/perf_header.c
  perf/perf_jit.c
  perf/perf_script.c
  perf/perf_script_line.c
  perf/perf_stacks.c
  perf/perf_stream.c
  perf/perf_threads.c
  readers.c
  sideband/batch_times.c
  sideband/clock_test.c
  sideband/counters.c
  sideband/gpu_clock.c
  sideband/itt_excerpt.c
  sideband/last_watch.c
  sideband/losses.c
  sideband/match.c
  sideband/objects.c
  sideband/parse.c
  sideband/reader.c
  sideband/recording.c
  sideband/records.c
  sideband/slices/batches.c
  sideband/slices/boundaries.c
  sideband/slices/calls.c
  sideband/slices/compiles.c
  sideband/slices/describe.c
  sideband/slices/displays.c
  sideband/slices/edges.c
  sideband/slices/frames.c
  sideband/slices/itt.c
  sideband/slices/itt_metadata.c
  sideband/slices/labels.c
  sideband/slices/passes.c
  sources.c
  units/inferred_frames.c
  units/repeats.c
  wine/align.c
  wine/clock.c
  wine/event.c
  wine/line.c
  wine/log.c
  wine/objects.c
  wine/ports.c
  wine/queue_profile.c
  wine/slices.c
  wine/threads.c
  wine/tracker.c
  wine/vkd3d_clock.c
  wine/vkd3d_events.c
  wine/vkd3d_notes.c
  wine/vkd3d_threads.c
  wine/vkd3d_waits.c
  wine/vkd3d_work.c
)
target_link_libraries(qprof_import PUBLIC qprof_timeline qprof_formats qprof_jit
  PRIVATE PkgConfig::ZSTD PkgConfig::ISAL PkgConfig::JSON_C LibArchive::LibArchive Vulkan::Headers m)
