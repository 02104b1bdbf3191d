qprof_unit_test(findings SOURCES ../analysis/readers.c LIBS test_story)
qprof_unit_test(loading SOURCES ../analysis/readers.c LIBS test_story)
qprof_unit_test(gain_limits LIBS test_story)
