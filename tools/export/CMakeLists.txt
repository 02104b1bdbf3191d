pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

qprof_module(export
  archive_writer.c
  chrome/chrome_json.c
  jit/dump_text.c
  jit/exits_text.c
  jit/json.c
  jit/text.c
  perfetto/packer.c
  perfetto/perfetto.c
  perfetto/protobuf.c
  perfetto/samples.c
  perfetto/schedule.c
  perfetto/tracks.c
  perfetto/writer.c
  report/csv.c
  report/diff_json.c
  report/diff_text.c
  report/finding_json.c
  report/finding_text.c
  report/finding_words.c
  report/frame_plot.c
  report/frame_text.c
  report/hitch_words.c
  report/html.c
  report/html_data.c
  report/json.c
  report/json_parts.c
  report/list_text.c
  report/tasks.c
  report/terminal.c
  report/text.c
  report/words.c
  trace/crop.c
  trace/findings.c
  trace/lanes.c
  trace/trace.c
)
target_link_libraries(qprof_export PUBLIC qprof_report PRIVATE PkgConfig::ISAL)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/json/ DESTINATION ${CMAKE_INSTALL_DATADIR}/qprof
  FILES_MATCHING PATTERN *.schema.json)

add_subdirectory(report/page)
target_include_directories(qprof_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

find_package(LibArchive REQUIRED)
target_link_libraries(qprof_export PRIVATE LibArchive::LibArchive)
