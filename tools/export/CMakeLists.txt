pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

qprof_module(export
  archive_writer.c
  chrome_json.c
  diff_json.c
  diff_text.c
  frame_plot.c
  frame_text.c
  jit_dump_text.c
  jit_json.c
  jit_text.c
  lanes.c
  perfetto.c
  perfetto_packer.c
  perfetto_runs.c
  perfetto_samples.c
  perfetto_schedule.c
  perfetto_tracks.c
  perfetto_writer.c
  protobuf.c
  report_csv.c
  report_html.c
  report_json.c
  report_text.c
  terminal.c
  words.c
)
target_link_libraries(qprof_export PUBLIC qprof_analysis PRIVATE PkgConfig::ISAL)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/json/ DESTINATION ${CMAKE_INSTALL_DATADIR}/qprof
  FILES_MATCHING PATTERN *.schema.json)

add_subdirectory(html)
target_include_directories(qprof_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_package(LibArchive REQUIRED)
target_link_libraries(qprof_export PRIVATE LibArchive::LibArchive)
