qprof_module(util
  alloc.c file.c json_writer.c map.c message.c progress.c strtab.c task.c text.c vec.c)
target_link_libraries(qprof_util PRIVATE Threads::Threads)
