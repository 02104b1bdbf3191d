pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(DEBUGINFOD REQUIRED libdebuginfod)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_package(LibLZMA REQUIRED)
# libiberty has neither a CMake nor a pkg-config file.
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)

qprof_module(symbols
  address_space.c
  build_id.c
  coprocess.c
  debuginfod.c
  demangle.c
  dwarf_image.c
  dwarf_names.c
  elf_file.c
  elf_symbols.c
  file_search.c
  kernel.c
  module.c
  msvc_demangle.c
  names.c
  pdb.c
  pe_file.c
  pe_names.c
  pe_symbols.c
  pe_unwind_table.c
  regular_file.c
  symbol_table.c
  unwind.c
  unwind_cache.c
  unwind_elf.c
  unwind_pe.c
  unwind_rule.c
  wine_frame.c
  x86_code.c
)
target_include_directories(qprof_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR} ${DEBUGINFOD_INCLUDE_DIRS})
target_link_libraries(qprof_symbols
  PUBLIC qprof_util PkgConfig::ELFUTILS
  PRIVATE PkgConfig::ISAL LibLZMA::LibLZMA ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
