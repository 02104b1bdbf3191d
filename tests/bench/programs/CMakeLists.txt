qprof_test_program(fsync_log)
qprof_sketch_program(handoffs)
qprof_sketch_program(job_system)
qprof_sketch_program(stages)

add_library(VkLayer_stopwatch MODULE stopwatch_layer.c present_layer.c)
target_link_libraries(VkLayer_stopwatch PRIVATE Vulkan::Headers)
configure_file(stopwatch_layer.json
  ${PROJECT_BINARY_DIR}/tests/share/vulkan/explicit_layer.d/VkLayer_stopwatch.json COPYONLY)

qprof_test_program(long_capture)
target_include_directories(program_long_capture PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tools)

# Its file has a name that a game's library might have. Its threads outlive the instance.
add_library(planter MODULE planter/layer.c planter/routes.c planter/work.c present_layer.c)
target_link_libraries(planter PRIVATE Vulkan::Headers Threads::Threads)
target_link_options(planter PRIVATE LINKER:-z,nodelete)
set_target_properties(planter PROPERTIES OUTPUT_NAME gameplay)

qprof_test_program(hidden_wakers LIBS qprof_import qprof_analysis)
