# The rest of the arguments are flags for the compiler and the linker.
function(add_common_library name)
  set(sources
    gate.c
    journal.c
    notice.c
    owned_file.c
    quota.c
    settings.c
    settings_file.c
    value.c
    wine_teb.c
  )
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
  target_link_libraries(${name} PRIVATE qprof_strict)
endfunction()

add_common_library(qprof_common)
