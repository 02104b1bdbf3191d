# Added after every other install rule: the docs, uninstalling, and the packages.
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

install(PROGRAMS uninstall DESTINATION ${CMAKE_INSTALL_DATADIR}/qprof)
install(CODE
  "write_file_list([[${CMAKE_INSTALL_DATADIR}]] \"\${new_folders}\" [[${CMAKE_CURRENT_BINARY_DIR}]])")
add_custom_target(uninstall
  COMMAND sh -c [[test -e "$0" && exec "$(readlink "$0")"; echo "qprof is not installed from this build folder" >&2; exit 1]]
          ${CMAKE_CURRENT_BINARY_DIR}/last-uninstall
  COMMENT "Removing the last install" VERBATIM)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_QPROF_COMPILER ${CMAKE_C_COMPILER})
set(CPACK_QPROF_STRIP ${CMAKE_STRIP})
find_library(CPACK_QPROF_LOADER libvulkan.so.1 DOC "The Vulkan loader that the tarball brings")
set(CPACK_PACKAGE_FILE_NAME qprof-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "qprof contributors <qprof@localhost>" CACHE STRING
  "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler that explains a Vulkan program's slow frames")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/stage.cmake)
foreach(folder BINDIR LIBDIR DATADIR DOCDIR MANDIR)
  set(CPACK_QPROF_${folder} ${CMAKE_INSTALL_${folder}})
endforeach()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A Vulkan layer and a sampler put CPU work, Vulkan calls and GPU work on one
timeline. The report says what held up each slow frame.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded with dlopen(), which dpkg-shlibdeps does not see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
