pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_package(LibArchive REQUIRED)

qprof_module(import
  base/stack_builder.c
  copies.c
  file_kinds.c
  import.c
  io/archive_reader.c
  io/gzip_stream.c
  io/text_stream.c
  jit/jit_frames.c
  jit/jit_inputs.c
  notes/record_notes.c
  perf/perf_clock.c
  perf/perf_data.c
  perf/perf_header.c
  perf/perf_jit.c
  perf/perf_script.c
  perf/perf_script_line.c
  perf/perf_stacks.c
  perf/perf_stream.c
  perf/perf_threads.c
  sources.c
)
target_link_libraries(qprof_import PUBLIC qprof_timeline qprof_formats qprof_jit
  PRIVATE PkgConfig::ZSTD PkgConfig::ISAL LibArchive::LibArchive)
add_subdirectory(sideband)
add_subdirectory(wine)
# Until its reader names its fields.
set_source_files_properties(notes/record_notes.c PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
