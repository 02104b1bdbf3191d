qprof_module(record
  attach.c
  child.c
  drain.c
  events.c
  facts.c
  folder.c
  live_stack.c
  notes_writer.c
  perf_writer.c
  proc.c
  record.c
  record_stacks.c
  sampler.c
  sleepers.c
  snapshot.c
  spool.c
  system_call.c
)
file(RELATIVE_PATH datadir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
target_compile_definitions(qprof_record PRIVATE QPROF_DATADIR_FROM_BINDIR="${datadir_from_bindir}")
target_link_libraries(qprof_record PRIVATE qprof_formats Threads::Threads)
