qprof_module(record
  attach.c
  child.c
  drain.c
  events.c
  facts.c
  folder.c
  folder_file.c
  guests.c
  history.c
  identities.c
  jit_files.c
  jit_rules.c
  jit_switches.c
  live_stack.c
  namer.c
  notes_writer.c
  orphans.c
  perf_writer.c
  proc.c
  record.c
  record_stacks.c
  remote.c
  rewrites.c
  rings.c
  sampler.c
  short_threads.c
  sleepers.c
  snapshot.c
  spool.c
  system_call.c
  wineserver.c
  ${PROJECT_SOURCE_DIR}/layer/wine_teb.c
  wine_switches.c
)
file(RELATIVE_PATH datadir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(ABSOLUTE_PATH QPROF_INSTALL_LIBDIR_32 BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE full_libdir_32)
file(RELATIVE_PATH libdir_32_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${full_libdir_32})
target_compile_definitions(qprof_record PRIVATE
  QPROF_DATADIR_FROM_BINDIR="${datadir_from_bindir}"
  QPROF_LIBDIR_FROM_BINDIR="${libdir_from_bindir}"
  QPROF_LIBDIR_32_FROM_BINDIR="${libdir_32_from_bindir}")
target_link_libraries(qprof_record PRIVATE qprof_formats qprof_jit Threads::Threads)
target_include_directories(qprof_record PRIVATE ${PROJECT_SOURCE_DIR}/layer)
target_link_libraries(qprof_record PUBLIC qprof_control)
