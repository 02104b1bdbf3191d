qprof_unit_test(support)
