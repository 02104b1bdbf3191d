qprof_module(formats
  build_id.c
  perf_index.c
  perf_record.c
  perf_waking.c
)
target_link_libraries(qprof_formats PUBLIC qprof_util)
