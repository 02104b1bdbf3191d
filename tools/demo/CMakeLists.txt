pkg_check_modules(XCB REQUIRED IMPORTED_TARGET xcb)
find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
find_file(VOLK_SOURCE volk.c REQUIRED)

foreach(shader sprite.vert sprite.frag)
  add_custom_command(OUTPUT ${shader}.inc
    COMMAND ${GLSLANG} --quiet -V -x -o ${shader}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${shader}
    DEPENDS ${shader} VERBATIM)
  list(APPEND shaders ${shader}.inc)
endforeach()
add_custom_target(demo_shaders DEPENDS ${shaders})

add_library(demo_volk STATIC ${VOLK_SOURCE})
target_compile_definitions(demo_volk PUBLIC VK_USE_PLATFORM_XCB_KHR)
target_link_libraries(demo_volk PUBLIC Vulkan::Headers PkgConfig::XCB ${CMAKE_DL_LIBS})

add_executable(qprof-demo
  bystanders.c
  decoder.c
  device.c
  flock.c
  main.c
  options.c
  pipeline.c
  plan.c
  renderer.c
  stutter.c
  swapchain.c
  window.c
  worker.c
)
add_dependencies(qprof-demo demo_shaders)
target_include_directories(qprof-demo PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(qprof-demo PRIVATE qprof_strict demo_volk m pthread)

# Its call stacks are the first that a new user sees, so they should match the source.
target_compile_options(qprof-demo PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-inline)

install(TARGETS qprof-demo)
