# Writes `file` with an initialiser of each system call's name, at its number in the kernel's
# `header`. The file is empty on a machine without that header.
function(write_system_call_names header file)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include ${header} -x c /dev/null
    OUTPUT_VARIABLE macros ERROR_QUIET)
  # The generic table numbers a few calls through a second macro.
  string(REGEX MATCHALL "__NR_[a-z0-9_]+ ([0-9]+|__NR3264_[a-z0-9_]+)" calls "${macros}")
  list(TRANSFORM calls REPLACE "_time64 " " ")
  list(TRANSFORM calls REPLACE "__NR_(.+) (.+)" "[\\2] = \"\\1\",\n")
  list(JOIN calls "" text)
  file(CONFIGURE OUTPUT ${file} CONTENT "${text}")
endfunction()
