find_file(VOLK_SOURCE volk.c REQUIRED)
add_library(test_gpu STATIC common/gpu.c ${VOLK_SOURCE})
target_include_directories(test_gpu PUBLIC ..)
target_link_libraries(test_gpu PUBLIC Vulkan::Headers Threads::Threads ${CMAKE_DL_LIBS})

if(QPROF_BUILD_TOOLS)
  set(demo ${PROJECT_SOURCE_DIR}/tools/demo)
  add_library(test_sketch STATIC common/sketch.c ${demo}/device.c ${demo}/pipeline.c
    ${demo}/swapchain.c ${demo}/window.c)
  target_include_directories(test_sketch PUBLIC .. ${demo} PRIVATE ${PROJECT_BINARY_DIR}/tools/demo)
  target_link_libraries(test_sketch PUBLIC demo_volk)
  add_dependencies(test_sketch demo_shaders)
  qprof_sketch_program(many_labels)
endif()

qprof_test_program(submit)
qprof_test_program(batches)
qprof_test_program(failures)
qprof_test_program(functions)
qprof_test_program(lifetime)
qprof_test_program(queues)
qprof_test_program(readback)
qprof_test_program(threads)
qprof_test_program(timestamps)
qprof_test_program(labels)
qprof_test_program(resets SOURCES common/starve.c)
qprof_test_program(present LIBS new_vulkan_headers)
qprof_test_program(sync)

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
foreach(shader empty.comp point.vert)
  add_custom_command(OUTPUT ${shader}.inc
    COMMAND ${GLSLANG} --quiet -V -x -o ${shader}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
    DEPENDS ${shader} VERBATIM)
endforeach()
qprof_test_program(pipelines SOURCES empty.comp.inc point.vert.inc)
target_include_directories(program_pipelines PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(cpu)
