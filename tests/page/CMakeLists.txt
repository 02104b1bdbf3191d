qprof_e2e_test(page SOURCES story_pages.c LIBS test_story qprof_privacy)
target_include_directories(e2e_page PRIVATE ${PROJECT_SOURCE_DIR}/tests/analysis)
