qprof_module(util
  alloc.c
  file.c
  json_writer.c
  map.c
  message.c
  progress.c
  shell.c
  strtab.c
  text.c
  vec.c
  work_queue.c
)
target_link_libraries(qprof_util PRIVATE Threads::Threads)
