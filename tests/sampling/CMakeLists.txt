add_library(test_sampling STATIC sampling.c)
target_link_libraries(test_sampling PUBLIC test_support)

foreach(name containers history names perf_data record sleeps stacks)
  qprof_e2e_test(${name} LIBS test_sampling)
endforeach()
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
qprof_e2e_test(perf_layouts LIBS test_sampling qprof_util PkgConfig::ZSTD)
qprof_unit_test(perf_stream LIBS qprof_import PkgConfig::ZSTD)
set_property(TEST unit_perf_stream APPEND PROPERTY LABELS threaded)
qprof_unit_test(symbols LIBS qprof_symbols ${CMAKE_DL_LIBS})
qprof_unit_test(unwind LIBS qprof_formats)
# One of its tests needs the locked memory that all of a user's recordings share.
set_tests_properties(e2e_stacks PROPERTIES RUN_SERIAL ON)
