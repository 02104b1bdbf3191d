qprof_unit_test(support)
qprof_unit_test(util LIBS qprof_util)
