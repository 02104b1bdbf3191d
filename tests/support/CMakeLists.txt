add_library(test_support STATIC environment.c messages.c process.c scratch.c trace.c xvfb.c)
target_include_directories(test_support PUBLIC ..)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA m)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" DEPS_DIR="${QPROF_DEPS_DIR}")
target_compile_definitions(test_support PRIVATE NO_TLS_GUESS="${NO_TLS_GUESS}")

if(QPROF_BUILD_TOOLS)
  add_library(test_sideband STATIC sideband_file.c)
  target_include_directories(test_sideband PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(test_sideband PUBLIC test_support qprof_import Vulkan::Headers)
endif()

# A sanitized layer loads into an unsanitized program only if the runtime is there first.
if(QPROF_SANITIZE MATCHES "address")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
elseif(QPROF_SANITIZE MATCHES "thread")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libtsan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(runtime)
  target_compile_definitions(test_support PUBLIC SANITIZER_RUNTIME="${runtime}")
  add_library(keep_loaded MODULE keep_loaded.c)
  target_compile_options(keep_loaded PRIVATE -fno-sanitize=all)
  target_link_options(keep_loaded PRIVATE -fno-sanitize=all)
  add_dependencies(test_support keep_loaded)
endif()
configure_file(leaks.supp ../share/leaks.supp COPYONLY)
