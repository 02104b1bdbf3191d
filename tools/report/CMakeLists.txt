qprof_module(report
  comparison.c
  costs.c
  frames.c
  jit.c
  overview.c
  report.c
)
target_link_libraries(qprof_report PUBLIC qprof_timeline m)
