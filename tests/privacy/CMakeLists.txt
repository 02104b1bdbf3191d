qprof_unit_test(user_names LIBS qprof_privacy)
qprof_e2e_test(privacy LIBS test_sampling)
