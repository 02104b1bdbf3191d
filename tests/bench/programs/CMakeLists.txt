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
