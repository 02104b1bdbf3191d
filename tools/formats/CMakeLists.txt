qprof_module(formats perf_chain.c perf_record.c perf_registers.c perf_tasks.c perf_waking.c)
target_link_libraries(qprof_formats PUBLIC qprof_symbols)
