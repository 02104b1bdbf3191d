# What the tests sample. Their flags are the point, so they take neither the build's nor its
# sanitizers.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-Wall -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls)
# Lazy binding saves every register on the stack, and a sample in it can outgrow the copy.
add_link_options(LINKER:--build-id LINKER:-z,now)

function(workload name)
  add_executable(${name} workload.c)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

workload(workload)
workload(workload32 -m32)
workload(workload_frame_pointers -fno-omit-frame-pointer)
workload(workload_debug_frame -fno-asynchronous-unwind-tables -fno-unwind-tables)
# As with lld and mold, the code's distance from its place in the file differs from the header's.
workload(workload_shifted)
target_link_options(workload_shifted PRIVATE LINKER:-Ttext=0x200000)

foreach(name first second)
  add_library(${name}_plugin MODULE plugin.c)
  target_compile_definitions(${name}_plugin PRIVATE PLUGIN_WORK=${name}_plugin_work)
  add_library(${name}_plugin_without_id MODULE plugin.c)
  target_compile_definitions(${name}_plugin_without_id PRIVATE PLUGIN_WORK=${name}_plugin_work)
  target_link_options(${name}_plugin_without_id PRIVATE LINKER:--build-id=none)
endforeach()

add_executable(forbid_sampling forbid_sampling.c)

find_program(MINGW_GCC x86_64-w64-mingw32-gcc REQUIRED)
add_custom_command(OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loops.dll DEPENDS loops.c VERBATIM
  COMMAND ${MINGW_GCC} -O2 -shared ${CMAKE_CURRENT_SOURCE_DIR}/loops.c
          -o ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loops.dll)
add_custom_target(loops DEPENDS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loops.dll)
foreach(bits 32 64)
  foreach(level 0 2)
    add_library(loops_${bits}_O${level} MODULE loops.c)
    target_compile_options(loops_${bits}_O${level} PRIVATE -m${bits} -O${level})
    target_link_options(loops_${bits}_O${level} PRIVATE -m${bits})
    add_dependencies(loops loops_${bits}_O${level})
  endforeach()
endforeach()
