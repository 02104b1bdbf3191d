qprof_module(export
  lanes.c
  perfetto.c
  perfetto_samples.c
  perfetto_schedule.c
  perfetto_tracks.c
  perfetto_writer.c
  protobuf.c
)
target_link_libraries(qprof_export PUBLIC qprof_timeline)

pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
target_sources(qprof_export PRIVATE jit_dump_text.c jit_json.c jit_text.c
  ../analysis/jit_listing.c ../analysis/jit_summary.c)
target_link_libraries(qprof_export PRIVATE PkgConfig::CAPSTONE)
