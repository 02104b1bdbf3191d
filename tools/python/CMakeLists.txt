configure_file(qprof_jit.py ${PROJECT_BINARY_DIR}/share/qprof/python/qprof_jit.py COPYONLY)
install(FILES qprof_jit.py DESTINATION ${CMAKE_INSTALL_DATADIR}/qprof/python)
