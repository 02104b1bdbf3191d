qprof_module(jit
  file_names.c
  injected.c
  itt_code.c
  itt_object.c
  jitdump.c
  jitdump_lines.c
  jitdump_record.c
  mangled.c
  perf_map.c
  tsc.c
  unwind_jit.c
)
target_link_libraries(qprof_jit PUBLIC qprof_timeline qprof_symbols)
