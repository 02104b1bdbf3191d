qprof_unit_test(cli)
