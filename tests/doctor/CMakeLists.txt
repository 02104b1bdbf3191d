qprof_e2e_test(doctor SOURCES doctor_support.c LIBS test_sampling)
qprof_e2e_test(doctor_clock SOURCES doctor_support.c LIBS test_sampling)
qprof_e2e_test(gpu_test SOURCES doctor_support.c LIBS test_sampling)
