pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)

qprof_module(analysis
  blame.c
  circumstances.c
  comparison.c
  cost_changes.c
  costs.c
  cpu_runs.c
  critical_slices.c
  culprit.c
  doubts.c
  excerpt.c
  facts.c
  frame_split.c
  freeze.c
  functions.c
  gpu_use.c
  groups.c
  hitches.c
  jit_blame.c
  jit_listing.c
  jit_summary.c
  lacks.c
  legs.c
  load.c
  lookup.c
  path.c
  polling.c
  rankings.c
  report.c
  selection.c
  series.c
  sleep_kind.c
  slice_index.c
  software_gpu.c
  statistics.c
  verdict.c
  vote.c
  wake_evidence.c
  wake_habits.c
  wake_suspects.c
  wakers.c
  walk.c
)
target_link_libraries(qprof_analysis PUBLIC qprof_timeline m PRIVATE PkgConfig::CAPSTONE)
target_include_directories(qprof_analysis PRIVATE ${PROJECT_SOURCE_DIR}/layer)
