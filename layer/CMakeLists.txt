include(CheckCSourceCompiles)

set(recorder_sources
  recorder/backlog.c
  recorder/capture_file.c
  recorder/frame_history.c
  recorder/frame_watch.c
  recorder/level_watch.c
  recorder/preamble.c
  recorder/recorder.c
  recorder/ring.c
  recorder/worker.c
  recorder/writer.c
  util/format.c
  util/handle_map.c
)

set(layer_sources
  calls/call.c
  calls/object.c
  calls/poll_loop.c
  calls/thread.c
  calls/wine_threads.c
  dispatch/device.c
  dispatch/device_features.c
  dispatch/instance.c
  dispatch/queue.c
  display/display.c
  display/library.c
  display/present_timing.c
  display/present_wait.c
  display/surface.c
  display/timing_report.c
  display/wayland.c
  display/x11.c
  gpu_timing/budget.c
  gpu_timing/command_buffer.c
  gpu_timing/command_counts.c
  gpu_timing/completion.c
  gpu_timing/gpu_timing.c
  gpu_timing/habits.c
  gpu_timing/mark.c
  gpu_timing/mark_queries.c
  gpu_timing/monitor.c
  gpu_timing/readback.c
  gpu_timing/region.c
  gpu_timing/run.c
  gpu_timing/submission.c
  gpu_timing/timer.c
  gpu_timing/timer_commands.c
  gpu_timing/timer_results.c
  gpu_timing/timestamp_cost.c
  hooks/action_commands.c
  hooks/command_buffer.c
  hooks/debug_utils.c
  hooks/device.c
  hooks/draw_commands.c
  hooks/entry.c
  hooks/fence.c
  hooks/frame_boundary.c
  hooks/instance.c
  hooks/memory.c
  hooks/pipeline.c
  hooks/present_timing.c
  hooks/query.c
  hooks/queue.c
  hooks/render_pass.c
  hooks/semaphore.c
  hooks/shader.c
  hooks/spirv.c
  hooks/submit.c
  hooks/swapchain.c
  settings/layer_settings.c
  util/array.c
  util/chain.c
)

set(itt_sources
  itt/clock_domain.c
  itt/collector.c
  itt/counter.c
  itt/entry.c
  itt/jit.c
  itt/metadata.c
  itt/name.c
  itt/task.c
)

include(feature_sizes.cmake)
get_target_property(vulkan_folders Vulkan::Headers INTERFACE_INCLUDE_DIRECTORIES)
find_file(VULKAN_CORE_HEADER vulkan/vulkan_core.h HINTS ${vulkan_folders} REQUIRED)
write_feature_sizes(${VULKAN_CORE_HEADER} ${CMAKE_CURRENT_BINARY_DIR}/feature_sizes.inc)

# A loader that is older than this extension lists it for the layer, and then refuses any program
# that enables it. The system's headers tell how old its loader is.
set(CMAKE_REQUIRED_LIBRARIES Vulkan::Headers)
check_c_source_compiles("#include <vulkan/vulkan_core.h>
  int main(void) { return VK_EXT_layer_settings; }" QPROF_OFFER_LAYER_SETTINGS)
unset(CMAKE_REQUIRED_LIBRARIES)
if(QPROF_OFFER_LAYER_SETTINGS)
  set(layer_extensions [[{ "name": "VK_EXT_layer_settings", "spec_version": "2" }]])
endif()

# One manifest goes into both folders. Loader 1.3 ignores an implicit layer in VK_INSTANCE_LAYERS
# unless it is also enabled by its variable, and both loaders chain a name only once.
function(add_manifests layer_bits build_libdir install_libdir)
  set(template ${PROJECT_SOURCE_DIR}/json/VkLayer_qprof.json.in)
  set(manifest VkLayer_qprof.${layer_bits}.json)
  cmake_path(ABSOLUTE_PATH install_libdir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})

  foreach(kind implicit explicit)
    set(folder vulkan/${kind}_layer.d)

    set(layer_folder ../../../${build_libdir})
    configure_file(${template} ${PROJECT_BINARY_DIR}/share/${folder}/${manifest} @ONLY)

    file(RELATIVE_PATH layer_folder ${CMAKE_INSTALL_FULL_DATADIR}/${folder} ${install_libdir})
    configure_file(${template} ${folder}/${manifest} @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${folder}/${manifest}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
  endforeach()
endfunction()

# A library that programs load. It is called from add_word_size(), whose arguments it uses.
function(add_guest name exports)
  set(target ${name}${suffix})
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${build_libdir})
  target_link_libraries(${target} PRIVATE qprof_strict qprof_recorder${suffix})
  # The loader unloads a layer with each instance. The capture file and the exit handlers outlive it.
  target_link_options(${target} PRIVATE
    LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  install(TARGETS ${target} DESTINATION ${install_libdir})
endfunction()

function(add_word_size bits suffix build_libdir install_libdir)
  set(recorder qprof_recorder${suffix})
  add_library(${recorder} STATIC ${recorder_sources})
  target_include_directories(${recorder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${recorder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(${recorder}
    PUBLIC qprof_common${suffix} PRIVATE qprof_strict Threads::Threads ${old_libpthread})

  add_guest(VkLayer_qprof exports.map ${layer_sources})
  target_link_libraries(VkLayer_qprof${suffix} PRIVATE Vulkan::Headers ${old_libdl})
  target_include_directories(VkLayer_qprof${suffix} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  add_manifests(${bits} ${build_libdir} ${install_libdir})

  if(ITTAPI_INCLUDE_DIR)
    add_guest(qprof_itt itt/exports.map ${itt_sources})
    target_include_directories(qprof_itt${suffix} SYSTEM PRIVATE ${ITTAPI_INCLUDE_DIR})
    # ITT fixes the hooks' parameters.
    set_source_files_properties(itt/task.c PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
  endif()
endfunction()

# The collector needs only the headers, which unlike ittapi's CMake package serve both word sizes.
find_path(ITTAPI_INCLUDE_DIR ittnotify.h
  PATHS ${PROJECT_SOURCE_DIR}/.deps/ittapi/include PATH_SUFFIXES ittapi)
if(NOT ITTAPI_INCLUDE_DIR)
  message(NOTICE "Leaving out the ITT collector: ittapi was not found. Add its prefix to "
    "CMAKE_PREFIX_PATH, or run tests/fetch-deps ittapi.")
endif()

# See recorder/pthread_compat.h. The program itself may not have loaded this library.
check_c_source_compiles("#include <gnu/libc-version.h>\nint main(void) { return 0; }" HAVE_GLIBC)
if(HAVE_GLIBC)
  set(old_libpthread -Wl,--push-state,--no-as-needed,-l:libpthread.so.0,--pop-state)
  set(old_libdl -Wl,--push-state,--no-as-needed,-l:libdl.so.2,--pop-state)
endif()

math(EXPR native_bits "${CMAKE_SIZEOF_VOID_P} * 8")
add_word_size(${native_bits} "" lib ${CMAKE_INSTALL_LIBDIR})

if(QPROF_BUILD_32 AND native_bits EQUAL 64 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # A failure is not remembered, so that installing the compiler's support is enough.
  if(NOT HAVE_M32)
    unset(HAVE_M32 CACHE)
  endif()
  set(CMAKE_REQUIRED_FLAGS -m32)
  check_c_source_compiles("#include <errno.h>\nint main(void) { return errno; }" HAVE_M32)
  if(HAVE_M32)
    # Old games call with a stack that is aligned to only 4 bytes.
    add_common_library(qprof_common_32 -m32 -mstackrealign -fno-sanitize=all -Wno-psabi)
    add_word_size(32 _32 lib32 ${QPROF_INSTALL_LIBDIR_32})
  else()
    message(NOTICE "Leaving out the layer for 32-bit programs: the compiler cannot build with -m32. "
      "On Debian, gcc-multilib adds that.")
  endif()
endif()
