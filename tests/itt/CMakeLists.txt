add_subdirectory(programs)

qprof_e2e_test(itt)
qprof_e2e_test(itt_threads)
qprof_e2e_test(itt_code SOURCES ../analysis/readers.c LIBS test_sampling)
qprof_unit_test(itt_reader LIBS test_sideband)
qprof_long_test(itt_numba LIBS test_sampling)
set_property(TEST e2e_itt_threads APPEND PROPERTY LABELS threaded)
