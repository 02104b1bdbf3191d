# As for the sampler's programs, the flags are the point.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-Wall -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls)

add_executable(toy_jit toy_jit.c)
target_include_directories(toy_jit PRIVATE ${PROJECT_SOURCE_DIR}/tests)

add_library(jit_callback OBJECT callback.c)
target_compile_options(jit_callback PRIVATE -fPIC -gdwarf-4)

add_library(frame MODULE frame.c)
target_compile_options(frame PRIVATE -fvisibility=default -fno-omit-frame-pointer)
target_link_libraries(frame PRIVATE ittapi::ittnotify)
