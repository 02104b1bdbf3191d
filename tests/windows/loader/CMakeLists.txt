set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/libexec)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-Wall -O1 -g -fno-omit-frame-pointer -fno-strict-aliasing)
include_directories(${PROJECT_SOURCE_DIR}/tools)

add_executable(load_pe load_pe.c)
add_executable(load_pe32 load_pe.c)
target_compile_options(load_pe32 PRIVATE -m32 -Wno-ignored-attributes)
target_link_options(load_pe32 PRIVATE -m32)
