qprof_module(record
  capture/folder.c
  capture/folder_file.c
  capture/perf_writer.c
  capture/rewrites.c
  capture/spool.c
  jit/jit_files.c
  jit/jit_rules.c
  launch/attach.c
  launch/child.c
  launch/injection.c
  launch/jit_switches.c
  launch/orphans.c
  launch/wine_switches.c
  machine/cgroup.c
  machine/cpu_sensors.c
  machine/cpu_time.c
  machine/gpu.c
  machine/gpu_client.c
  machine/gpu_device.c
  machine/kernel_file.c
  machine/log.c
  machine/paging.c
  machine/pressure.c
  machine/processes.c
  machine/readings.c
  machine/setup.c
  machine/shares.c
  machine/thread_times.c
  machine/watcher.c
  notes/debug_switches.c
  notes/facts.c
  notes/identities.c
  notes/namer.c
  notes/notes_writer.c
  notes/spins.c
  offcpu/sleep_stacks.c
  perf/drain.c
  perf/events.c
  perf/history.c
  perf/kernel_time.c
  perf/record_stacks.c
  perf/rings.c
  perf/short_threads.c
  proc/live_stack.c
  proc/proc.c
  proc/snapshot.c
  proc/system_call.c
  record.c
  remote.c
  sampler.c
  wine/wineserver.c
)
file(RELATIVE_PATH datadir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(ABSOLUTE_PATH QPROF_INSTALL_LIBDIR_32 BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE full_libdir_32)
file(RELATIVE_PATH libdir_32_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${full_libdir_32})
target_compile_definitions(qprof_record PRIVATE
  QPROF_DATADIR_FROM_BINDIR="${datadir_from_bindir}"
  QPROF_LIBDIR_FROM_BINDIR="${libdir_from_bindir}"
  QPROF_LIBDIR_32_FROM_BINDIR="${libdir_32_from_bindir}")

include(proc/system_call_names.cmake)
write_system_call_names(asm/unistd.h native_calls.inc)
write_system_call_names(asm/unistd_32.h i386_calls.inc)
target_include_directories(qprof_record PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
target_link_libraries(qprof_record PRIVATE qprof_formats qprof_jit PkgConfig::CAPSTONE
  Threads::Threads)
