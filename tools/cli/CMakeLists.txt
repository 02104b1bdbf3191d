add_executable(qprof
  control.c
  convert.c
  diff.c
  doctor.c
  gpu_test.c
  inputs.c
  jit.c
  main.c
  open.c
  options/command.c
  options/completions.c
  options/completions_bash.c
  options/completions_fish.c
  options/completions_zsh.c
  options/help.c
  options/manual.c
  options/suggestion.c
  pack.c
  pipeline.c
  record.c
  report.c
  summary.c
  trace_server.c
)
target_link_libraries(qprof PRIVATE qprof_strict qprof_doctor qprof_import qprof_analysis qprof_export qprof_privacy
  qprof_record)
install(TARGETS qprof)

# For the libraries that the tarball brings. Unlike RUNPATH, RPATH also serves their own needs.
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(qprof PROPERTIES INSTALL_RPATH $ORIGIN/${libdir}/qprof BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(qprof PRIVATE LINKER:--disable-new-dtags)

# This follows SOURCE_DATE_EPOCH.
string(TIMESTAMP today %Y-%m-%d UTC)
set_source_files_properties(options/manual.c PROPERTIES COMPILE_DEFINITIONS QPROF_DATE="${today}")

# Runs qprof with the rest of the arguments, and installs what it prints under share/.
function(add_printed_file file folder)
  set(output ${PROJECT_BINARY_DIR}/share/${file})
  cmake_path(GET output PARENT_PATH output_folder)
  file(MAKE_DIRECTORY ${output_folder})
  add_custom_command(OUTPUT ${output} COMMAND qprof ${ARGN} > ${output} DEPENDS qprof VERBATIM)
  install(FILES ${output} DESTINATION ${folder})
  set(printed_files ${printed_files} ${output} PARENT_SCOPE)
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(NOTICE "Leaving out the manual page and the completions, which qprof itself prints. "
    "Set CMAKE_CROSSCOMPILING_EMULATOR to have them.")
else()
  add_printed_file(man/man1/qprof.1 ${CMAKE_INSTALL_MANDIR}/man1 help --man)
  add_printed_file(bash-completion/completions/qprof
    ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completions bash)
  add_printed_file(zsh/site-functions/_qprof
    ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completions zsh)
  add_printed_file(fish/vendor_completions.d/qprof.fish
    ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completions fish)
  add_custom_target(printed_files ALL DEPENDS ${printed_files})
endif()
