# Included before any other install rule. It notes which folders the install is about to make, so
# that uninstalling removes those, and not one such as an empty /usr/local/bin.
set(shared_folders
  ${CMAKE_INSTALL_BINDIR}
  ${CMAKE_INSTALL_LIBDIR}
  ${QPROF_INSTALL_LIBDIR_32}
  ${CMAKE_INSTALL_DOCDIR}
  ${CMAKE_INSTALL_MANDIR}/man1
  ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d
  ${CMAKE_INSTALL_DATADIR}/vulkan/explicit_layer.d
  ${CMAKE_INSTALL_DATADIR}/vulkan/implicit_layer.d
  ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
)
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/file_list.cmake]])
  find_missing_folders(new_folders [[${shared_folders}]])")
