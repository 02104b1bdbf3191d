qprof_module(export
  chrome_json.c
  jit_dump_text.c
  jit_json.c
  jit_text.c
  lanes.c
  perfetto.c
  perfetto_samples.c
  perfetto_schedule.c
  perfetto_tracks.c
  perfetto_writer.c
  protobuf.c
)
target_link_libraries(qprof_export PUBLIC qprof_analysis)
