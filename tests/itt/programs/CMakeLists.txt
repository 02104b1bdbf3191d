qprof_test_program(annotated LIBS ittapi::ittnotify)
qprof_test_program(onednn LIBS ittapi::ittnotify dnnl)
qprof_test_program(runtime LIBS ittapi::ittnotify)
# These lead past the module's frames to a stack that looks whole.
target_compile_options(program_runtime PRIVATE -fno-omit-frame-pointer)

# What `runtime` loads. It is built the same way whatever the sanitizers are.
set(module ${PROJECT_BINARY_DIR}/tests/libexec/module.o)
add_custom_command(OUTPUT ${module}
  COMMAND ${CMAKE_C_COMPILER} -c -g -O1 -fomit-frame-pointer -fasynchronous-unwind-tables
    -o ${module} ${CMAKE_CURRENT_SOURCE_DIR}/module.c
  DEPENDS module.c VERBATIM)
add_custom_target(program_module ALL DEPENDS ${module})

# ittapi as plain functions, for a language that cannot use its macros.
add_library(itt_calls MODULE itt_calls.c)
target_compile_options(itt_calls PRIVATE -fvisibility=default -fno-sanitize=all)
target_link_options(itt_calls PRIVATE -fno-sanitize=all)
target_link_libraries(itt_calls PRIVATE ittapi::ittnotify)
