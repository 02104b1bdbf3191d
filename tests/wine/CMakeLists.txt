find_program(MINGW_GCC x86_64-w64-mingw32-gcc REQUIRED)
set(programs_dir ${PROJECT_BINARY_DIR}/tests/libexec)

add_library(test_wine STATIC wine.c)
target_link_libraries(test_wine PUBLIC test_support)

# qprof_windows_program(NAME [OPTION...]) makes TEST_PROGRAM("NAME.exe") from programs/NAME.c.
function(qprof_windows_program name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.c)
  add_custom_command(OUTPUT ${programs_dir}/${name}.exe
    COMMAND ${CMAKE_COMMAND} -E make_directory ${programs_dir}
    COMMAND ${MINGW_GCC} -O1 -g -Wall -o ${programs_dir}/${name}.exe ${source} ${ARGN}
    DEPENDS ${source} VERBATIM)
  add_custom_target(windows_${name} DEPENDS ${programs_dir}/${name}.exe)
  add_dependencies(test_wine windows_${name})
endfunction()

qprof_windows_program(game -ld3d11 -ld3dcompiler -ldxguid -luuid)

# Windows programs load where the sanitizers keep their shadow memory, so Wine gets a plain layer.
if(QPROF_SANITIZE)
  include(ExternalProject)
  ExternalProject_Add(plain_layer
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    CMAKE_ARGS -DQPROF_BUILD_TOOLS=OFF -DBUILD_TESTING=OFF
               -DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}
               -DCMAKE_INSTALL_PREFIX=${PROJECT_BINARY_DIR}/tests/share/plain
    BUILD_ALWAYS ON)
  add_dependencies(test_wine plain_layer)
endif()

if(QPROF_BUILD_TOOLS)
  add_library(test_text_inputs STATIC text_inputs.c)
  target_link_libraries(test_text_inputs PUBLIC test_support qprof_import)
  qprof_e2e_test(launch_options LIBS qprof_formats)
  qprof_unit_test(wine_log LIBS test_text_inputs)
  qprof_unit_test(queue_profile LIBS test_text_inputs)
  qprof_e2e_test(profile_frames SOURCES ../analysis/readers.c)
  qprof_unit_test(input_order LIBS test_sideband qprof_import)
endif()
