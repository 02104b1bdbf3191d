pkg_check_modules(JSONC REQUIRED IMPORTED_TARGET json-c)
add_subdirectory(programs)

add_library(test_jit STATIC hitch_checks.c jit_support.c python_checks.c)
target_link_libraries(test_jit PUBLIC test_sampling PkgConfig::JSONC)
add_dependencies(test_jit frame)

qprof_unit_test(jit_files LIBS qprof_jit)
qprof_unit_test(jit_model LIBS qprof_import)
foreach(name jit_command jit_hitches jit_names jit_python jit_runtimes)
  qprof_e2e_test(${name} LIBS test_jit)
endforeach()
qprof_long_test(jit_more_runtimes LIBS test_jit)

add_dependencies(e2e_jit_runtimes jit_callback program_onednn)
target_compile_definitions(e2e_jit_runtimes PRIVATE CALLBACK_OBJECT="$<TARGET_OBJECTS:jit_callback>")
