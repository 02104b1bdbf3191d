pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_package(LibArchive REQUIRED)

qprof_module(import
  archive_reader.c
  chain_reader.c
  chain_spots.c
  chain_tree.c
  copies.c
  file_kinds.c
  gzip_stream.c
  import.c
  jit_frames.c
  jit_inputs.c
  perf_clock.c
  perf_data.c
  perf_feed.c
  perf_header.c
  perf_jit.c
  perf_script.c
  perf_script_line.c
  perf_stacks.c
  perf_stream.c
  perf_threads.c
  place_namer.c
  record_notes.c
  sources.c
  stack_builder.c
  text_stream.c
)
target_link_libraries(qprof_import PUBLIC qprof_timeline qprof_formats qprof_jit
  PRIVATE PkgConfig::ZSTD PkgConfig::ISAL LibArchive::LibArchive)
add_subdirectory(sideband)
add_subdirectory(wine)
