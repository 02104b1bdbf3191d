qprof_test_program(flood)
qprof_test_program(fsync_log)
qprof_test_program(tasks LIBS ittapi::ittnotify)
qprof_sketch_program(busy_frames)
qprof_sketch_program(redraw)

add_library(VkLayer_floor MODULE floor_layer.c)
target_link_libraries(VkLayer_floor PRIVATE Vulkan::Headers)
configure_file(floor_layer.json
  ${PROJECT_BINARY_DIR}/tests/share/vulkan/explicit_layer.d/VkLayer_floor.json COPYONLY)

qprof_test_program(long_capture)
target_include_directories(program_long_capture PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tools)

# Its file has a name that a game's library might have. Its threads outlive the instance.
add_library(planter MODULE planter/layer.c planter/routes.c planter/work.c)
target_link_libraries(planter PRIVATE Vulkan::Headers Threads::Threads)
target_link_options(planter PRIVATE LINKER:-z,nodelete)
set_target_properties(planter PROPERTIES OUTPUT_NAME gameplay)

qprof_test_program(hidden_wakers LIBS qprof_import qprof_analysis)
