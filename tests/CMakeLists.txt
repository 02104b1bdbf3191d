pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(QPROF_DEPS_DIR ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where tests/run puts what it fetches")

# Nothing of the tests' goes into bin/, lib/ or share/, which mirror an installed qprof.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

# Before GCC 14 and LLVM 17, the sanitizers take a thread-local block that begins 16 bytes into a
# page for one of glibc 2.19, read its size from a header that is not there, and crash. Any change to
# the heap's layout can bring that on: https://github.com/google/sanitizers/issues/1322
set(NO_TLS_GUESS intercept_tls_get_addr=0)

add_subdirectory(support)

# `ctest -L unit` and `ctest -L e2e` select by kind.
function(qprof_test kind name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBS" ${ARGN})
  add_executable(${kind}_${name} test_${name}.c ${ARG_SOURCES})
  target_link_libraries(${kind}_${name} PRIVATE test_support ${ARG_LIBS})
  add_test(NAME ${kind}_${name} COMMAND ${kind}_${name})
  set_tests_properties(${kind}_${name} PROPERTIES LABELS ${kind} TIMEOUT 900
    ENVIRONMENT "LSAN_OPTIONS=${NO_TLS_GUESS};TSAN_OPTIONS=${NO_TLS_GUESS}")
endfunction()

# qprof_unit_test(NAME [SOURCES ...] [LIBS ...]) makes unit_NAME from test_NAME.c.
function(qprof_unit_test name)
  qprof_test(unit ${name} ${ARGN})
endfunction()

# qprof_e2e_test(NAME [SOURCES ...] [LIBS ...]) makes e2e_NAME from test_NAME.c.
function(qprof_e2e_test name)
  qprof_test(e2e ${name} ${ARGN})
endfunction()

# qprof_long_test(NAME [SOURCES ...] [LIBS ...]) makes long_NAME from test_NAME.c. Only
# tests/run-long runs it.
function(qprof_long_test name)
  qprof_test(long ${name} ${ARGN})
endfunction()

# qprof_test_program(NAME [SOURCES ...] [LIBS ...]) makes TEST_PROGRAM("NAME") from programs/NAME.c.
function(qprof_test_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBS" ${ARGN})
  add_executable(program_${name} ${name}.c ${ARG_SOURCES})
  target_link_libraries(program_${name} PRIVATE test_gpu ${ARG_LIBS})
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
endfunction()

# The same for a program that presents through programs/common/sketch.h.
function(qprof_sketch_program name)
  qprof_test_program(${name})
  set_property(TARGET program_${name} PROPERTY LINK_LIBRARIES test_sketch)
endfunction()

# What is built on these puts layer/vulkan_compat.h to the test.
add_library(new_vulkan_headers INTERFACE)
target_include_directories(new_vulkan_headers SYSTEM INTERFACE
  ${QPROF_DEPS_DIR}/vulkan-headers/include)

find_package(ittapi CONFIG REQUIRED PATHS ${QPROF_DEPS_DIR}/ittapi)

add_subdirectory(fake_gpu)
add_subdirectory(programs)
add_subdirectory(wine)
if(QPROF_BUILD_TOOLS)
  add_subdirectory(util)
  add_subdirectory(layer)
  add_subdirectory(record)
  add_subdirectory(import)
  add_subdirectory(analysis)
  add_subdirectory(findings)
  add_subdirectory(export)
  add_subdirectory(page)
  add_subdirectory(cli)
  add_subdirectory(manual)
  add_subdirectory(sim)
  add_subdirectory(windows)
  add_subdirectory(jit)
  add_subdirectory(itt)
  add_subdirectory(privacy)
  add_subdirectory(doctor)
  add_subdirectory(install)
  add_subdirectory(control)
  add_subdirectory(long)
  add_subdirectory(bench/programs)

  # All that the tests with the label `threaded` need. .ci/run builds only this under TSan.
  add_custom_target(threaded_tests)
  add_dependencies(threaded_tests
    qprof VkLayer_qprof VkLayer_fake_gpu e2e_threads program_threads unit_ring qprof_itt
    e2e_itt_threads program_annotated e2e_sample_runs unit_perf_stream unit_chains
    e2e_diff program_two_paces unit_segments)
endif()
