# One static library per folder. What each links is what it may use.
function(qprof_module name)
  add_library(qprof_${name} STATIC ${ARGN})
  target_include_directories(qprof_${name} PUBLIC ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(qprof_${name} PRIVATE qprof_strict)
endfunction()

add_subdirectory(util)
add_subdirectory(timeline)
add_subdirectory(import)
add_subdirectory(export)
add_subdirectory(cli)
add_subdirectory(demo)
