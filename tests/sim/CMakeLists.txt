add_library(test_sim STATIC
  bystanders.c engine.c events.c faults.c gain_score.c game.c gpu.c limiter.c machine.c ops.c plant.c job_system.c
  recorder.c score.c score_table.c service.c stacks.c truth.c)
target_include_directories(test_sim PUBLIC .. ${PROJECT_SOURCE_DIR})
target_link_libraries(test_sim PUBLIC qprof_analysis m)

add_executable(sim_score sim_score.c)
target_link_libraries(sim_score PRIVATE test_sim qprof_export)

qprof_unit_test(simulator LIBS test_sim)
qprof_unit_test(sim_score LIBS test_sim)
qprof_unit_test(gains LIBS test_sim)
