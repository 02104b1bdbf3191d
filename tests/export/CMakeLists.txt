qprof_unit_test(lanes LIBS qprof_export)
qprof_e2e_test(sample_runs)
qprof_e2e_test(trace_size)
set_property(TEST e2e_sample_runs APPEND PROPERTY LABELS threaded)
