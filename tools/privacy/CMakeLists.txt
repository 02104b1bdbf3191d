pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

qprof_module(privacy
  code_names.c
  copy.c
  copy_jitdump.c
  copy_notes.c
  copy_perf.c
  copy_text.c
  shell_paths.c
  timeline_mask.c
  user_names.c
)
target_link_libraries(qprof_privacy PUBLIC qprof_import PRIVATE qprof_record PkgConfig::ZSTD)
