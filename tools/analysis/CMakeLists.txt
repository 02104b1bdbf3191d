pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)

qprof_module(analysis
  analyse.c
  attribution/blame.c
  attribution/corrections.c
  attribution/culprit.c
  attribution/groups.c
  attribution/hitch_context.c
  attribution/hitches.c
  attribution/jit_blame.c
  base/selection.c
  base/statistics.c
  base/tally.c
  critical_path/costs.c
  critical_path/path.c
  critical_path/rankings.c
  critical_path/segments.c
  critical_path/walk.c
  details.c
  diff/compare.c
  diff/cost_changes.c
  frames/excerpt.c
  frames/last_frame.c
  frames/series.c
  jit/listing.c
  jit/summary.c
  summary/caveats.c
  summary/frame_split.c
  summary/freeze.c
  summary/gpu_use.c
  summary/verdict.c
)
target_link_libraries(qprof_analysis PUBLIC qprof_link qprof_report PRIVATE PkgConfig::CAPSTONE)
