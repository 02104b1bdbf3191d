qprof_e2e_test(shells LIBS test_sampling)

# Nobody ships a sanitized build.
if(NOT QPROF_SANITIZE)
  qprof_e2e_test(install SOURCES installed.c LIBS test_sampling)
  qprof_long_test(builds SOURCES installed.c LIBS test_sampling)
endif()
qprof_e2e_test(dependencies)
