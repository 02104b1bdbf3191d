qprof_test_program(flood)
qprof_test_program(tasks LIBS ittapi::ittnotify)

set(demo ${PROJECT_SOURCE_DIR}/tools/demo)
add_executable(program_redraw redraw.c ${demo}/device.c ${demo}/swapchain.c ${demo}/window.c)
target_include_directories(program_redraw PRIVATE ${demo})
target_link_libraries(program_redraw PRIVATE demo_volk)
set_target_properties(program_redraw PROPERTIES
  OUTPUT_NAME redraw RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)

add_library(VkLayer_floor MODULE floor_layer.c)
target_link_libraries(VkLayer_floor PRIVATE Vulkan::Headers)
configure_file(floor_layer.json
  ${PROJECT_BINARY_DIR}/tests/share/vulkan/explicit_layer.d/VkLayer_floor.json COPYONLY)
