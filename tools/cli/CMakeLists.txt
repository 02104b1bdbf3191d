add_executable(qprof command.c convert.c jit.c main.c record.c)
target_link_libraries(qprof PRIVATE qprof_strict qprof_import qprof_export qprof_record)
install(TARGETS qprof)
