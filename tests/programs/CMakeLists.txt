find_file(VOLK_SOURCE volk.c REQUIRED)
add_library(test_gpu STATIC common/gpu.c ${VOLK_SOURCE})
target_link_libraries(test_gpu PUBLIC Vulkan::Headers Threads::Threads ${CMAKE_DL_LIBS})

qprof_test_program(submit)
