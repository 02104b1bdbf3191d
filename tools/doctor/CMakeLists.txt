pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c)
find_file(VOLK_SOURCE volk.c REQUIRED)

qprof_module(doctor
  check_gpu_clock.c
  check_layer.c
  check_sampling.c
  check_setup.c
  check_space.c
  check_steam.c
  check_vulkan.c
  doctor.c
  findings.c
  gpu_costs.c
  gpu_test.c
  gpu_times.c
  layer_files.c
  manifest.c
  packages.c
  trial.c
)
target_link_libraries(qprof_doctor PRIVATE
  qprof_analysis qprof_import qprof_record PkgConfig::JSONC Vulkan::Headers m)

# The rest of the arguments are flags for the compiler and the linker.
function(add_probe name build_libdir install_libdir)
  add_library(${name}_volk STATIC ${VOLK_SOURCE})
  target_compile_options(${name}_volk PUBLIC ${ARGN})
  target_link_options(${name}_volk PUBLIC ${ARGN})
  target_link_libraries(${name}_volk PUBLIC Vulkan::Headers ${CMAKE_DL_LIBS})

  add_executable(${name} probe/costs.c probe/main.c probe/rig.c probe/times.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(${name} PRIVATE qprof_strict ${name}_volk)
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME probe RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${build_libdir}/qprof)
  install(TARGETS ${name} DESTINATION ${install_libdir}/qprof)
endfunction()

add_probe(probe lib ${CMAKE_INSTALL_LIBDIR})
if(TARGET VkLayer_qprof_32)
  add_probe(probe_32 lib32 ${QPROF_INSTALL_LIBDIR_32} -m32 -fno-sanitize=all)
endif()
