qprof_module(import
  import.c
)
target_link_libraries(qprof_import PUBLIC qprof_timeline)
add_subdirectory(sideband)
