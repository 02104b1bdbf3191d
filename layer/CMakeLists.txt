add_library(qprof_recorder STATIC
  recorder/capture_file.c
  recorder/recorder.c
  recorder/ring.c
  recorder/worker.c
  recorder/writer.c
  settings.c
)
set_target_properties(qprof_recorder PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(qprof_recorder PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(qprof_recorder PRIVATE qprof_strict Threads::Threads)

add_library(VkLayer_qprof MODULE
  array.c
  call.c
  chain.c
  command_buffer.c
  completion.c
  device.c
  entry.c
  extras.c
  fence.c
  handle_map.c
  instance.c
  mark.c
  mark_queries.c
  memory.c
  monitor.c
  object.c
  pipeline.c
  poll_loop.c
  query.c
  queue.c
  readback.c
  render_pass.c
  semaphore.c
  shader.c
  submission.c
  submit.c
  swapchain.c
  thread.c
  timer.c
  timer_commands.c
)
target_link_libraries(VkLayer_qprof PRIVATE qprof_strict qprof_recorder Vulkan::Headers)
# The loader unloads a layer with each instance. The capture file and the exit handlers outlive it.
target_link_options(VkLayer_qprof PRIVATE
  LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS VkLayer_qprof DESTINATION ${CMAKE_INSTALL_LIBDIR})

# One manifest goes into both folders. Loader 1.3 ignores an implicit layer in VK_INSTANCE_LAYERS
# unless it is also enabled by its variable, and both loaders chain a name only once.
math(EXPR layer_bits "${CMAKE_SIZEOF_VOID_P} * 8")
set(manifest VkLayer_qprof.${layer_bits}.json)
foreach(kind implicit explicit)
  set(folder vulkan/${kind}_layer.d)

  set(layer_folder ../../../lib)
  configure_file(../json/VkLayer_qprof.json.in ${PROJECT_BINARY_DIR}/share/${folder}/${manifest} @ONLY)

  file(RELATIVE_PATH layer_folder ${CMAKE_INSTALL_FULL_DATADIR}/${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  configure_file(../json/VkLayer_qprof.json.in ${folder}/${manifest} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${manifest}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endforeach()
