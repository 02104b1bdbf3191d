# CPack runs this on the installed files, just before it packs them.
cmake_policy(VERSION 3.20)
include(${CMAKE_CURRENT_LIST_DIR}/file_list.cmake)

cmake_path(SET root NORMALIZE "${CPACK_TEMPORARY_DIRECTORY}/${CPACK_PACKAGING_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" root "${root}")
set(data "${root}/${CPACK_QPROF_DATADIR}")
set(docs "${root}/${CPACK_QPROF_DOCDIR}")

# The layer and the demo appear in users' stacks, so symbols stay, and the demo keeps its lines too.
function(strip_debug_information)
  file(GLOB_RECURSE binaries "${root}/*.so" "${root}/probe" "${root}/qprof")
  list(FILTER binaries EXCLUDE REGEX "/completions/qprof$")
  execute_process(COMMAND ${CPACK_QPROF_STRIP} --strip-debug ${binaries} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(follow_debian_policy)
  file(REMOVE "${data}/qprof/uninstall" "${data}/qprof/installed-files")
  configure_file("${docs}/LICENSE" "${docs}/copyright" COPYONLY)
  set(manual "${root}/${CPACK_QPROF_MANDIR}/man1/qprof.1")
  if(EXISTS "${manual}")
    execute_process(COMMAND gzip -9n "${manual}" COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME "${data}/zsh/site-functions" "${data}/zsh/vendor-completions")
  endif()
endfunction()

# Debian keeps a library's licence with its package, which may know it with or without /usr.
function(copy_licence library)
  cmake_path(GET library FILENAME name)
  cmake_path(GET library PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  execute_process(COMMAND dpkg-query --search "*/${folder}/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright "${docs}/licences/${name}.txt" COPYONLY)
  else()
    message(WARNING "The tarball holds ${library}, whose licence was not found.")
  endif()
endfunction()

# libarchive links libxml2 for xar files, which qprof never reads, and that links 30 MB of ICU's
# tables. ICU runs without them: its own build has a stub like this one.
function(write_empty_icu_data path version)
  cmake_path(GET path FILENAME name)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E echo "const char icudt${version}_dat[64] = {0};"
    COMMAND ${CPACK_QPROF_COMPILER} -shared -nostdlib -Wl,-soname,${name} -o "${path}" -x c -
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# A read-only system cannot be given Capstone or elfutils, so the tarball brings all that qprof
# links but glibc. Programs that load a Vulkan driver must not see these, and have no RPATH.
function(bundle_libraries)
  set(folder "${root}/${CPACK_QPROF_LIBDIR}/qprof")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${root}/${CPACK_QPROF_BINDIR}/qprof"
    RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread)\\.so")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    if(name MATCHES "^libicudata\\.so\\.([0-9]+)$")
      write_empty_icu_data("${folder}/${name}" ${CMAKE_MATCH_1})
    else()
      configure_file("${library}" "${folder}/${name}" COPYONLY)
      copy_licence("${library}")
    endif()
  endforeach()

  # Only `qprof gpu-test` uses this loader, and only where the system has none.
  if(CPACK_QPROF_LOADER)
    configure_file("${CPACK_QPROF_LOADER}" "${folder}/loader/libvulkan.so.1" COPYONLY)
    copy_licence("${CPACK_QPROF_LOADER}")
  else()
    message(WARNING "The tarball has no Vulkan loader, since libvulkan.so.1 was not found.")
  endif()

  file(GLOB_RECURSE added "${folder}/*" "${docs}/licences/*")
  add_to_file_list("${data}/qprof" "${added}" "${root}")
endfunction()

strip_debug_information()
if(CPACK_GENERATOR STREQUAL DEB)
  follow_debian_policy()
elseif(EXISTS "${root}/${CPACK_QPROF_BINDIR}/qprof")
  bundle_libraries()
endif()
