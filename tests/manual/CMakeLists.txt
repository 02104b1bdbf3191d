qprof_e2e_test(manual SOURCES markdown.c)
