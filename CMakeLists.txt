cmake_minimum_required(VERSION 3.20)
project(qprof VERSION 0.1.0 LANGUAGES C)

include(CTest)
include(GNUInstallDirs)

option(QPROF_BUILD_TOOLS "Build qprof and qprof-demo as well as the layer" ON)
option(QPROF_BUILD_32 "On x86-64, build the layer for 32-bit programs too" ON)
set(QPROF_INSTALL_LIBDIR_32 lib32 CACHE STRING "Where the 32-bit libraries are installed")
option(QPROF_WERROR "Treat warnings in the source as errors" OFF)
option(QPROF_FUZZ "With clang, build the tools and tests/fuzz for libFuzzer, ASan and UBSan" OFF)
set(QPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build folder is laid out like an install prefix, so qprof finds its layer the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 QPROF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall)
if(QPROF_SANITIZE)
  add_compile_options(-fsanitize=${QPROF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QPROF_SANITIZE})
endif()

# Every target outside tests/ links this.
add_library(qprof_strict INTERFACE)
target_compile_options(qprof_strict INTERFACE
  -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes
  -Wmissing-prototypes -Wpointer-arith $<$<BOOL:${QPROF_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Debian keeps the headers' CMake package among the 64-bit libraries, where -m32 does not look.
find_package(VulkanHeaders CONFIG QUIET)
if(NOT VulkanHeaders_FOUND)
  find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)
  add_library(Vulkan::Headers INTERFACE IMPORTED)
  target_include_directories(Vulkan::Headers INTERFACE ${VULKAN_INCLUDE_DIR})
endif()

include(tools/install/before.cmake)
add_subdirectory(common)
add_subdirectory(layer)
if(QPROF_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
add_subdirectory(tools/install)
if(QPROF_BUILD_TOOLS AND (BUILD_TESTING OR QPROF_FUZZ))
  add_subdirectory(tests/fuzz)
endif()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
