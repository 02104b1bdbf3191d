add_library(test_story STATIC game.c story.c)
target_link_libraries(test_story PUBLIC test_support qprof_export)

qprof_unit_test(comparison LIBS test_story)
qprof_unit_test(hitches LIBS test_story)
qprof_unit_test(whole_run LIBS test_story)
qprof_unit_test(writers SOURCES readers.c LIBS test_story util)
qprof_e2e_test(report SOURCES readers.c)
qprof_long_test(perfetto_ui)
