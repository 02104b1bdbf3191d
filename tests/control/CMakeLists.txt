add_subdirectory(programs)

qprof_unit_test(gate LIBS qprof_recorder)
qprof_unit_test(values LIBS qprof_common)
qprof_e2e_test(flight)
qprof_e2e_test(remote)
qprof_e2e_test(settings)
qprof_e2e_test(excerpt SOURCES part.c LIBS qprof_import)
# These are long, and would else start last and leave the other CPUs idle.
set_tests_properties(e2e_flight e2e_remote PROPERTIES COST 1)
