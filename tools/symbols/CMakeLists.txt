pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(DEBUGINFOD REQUIRED libdebuginfod)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_package(LibLZMA REQUIRED)
# libiberty has neither a CMake nor a pkg-config file.
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)

qprof_module(symbols
  base/coprocess.c
  base/debuginfod.c
  base/regular_file.c
  base/symbol_table.c
  elf/dwarf_image.c
  elf/dwarf_names.c
  elf/elf_file.c
  elf/elf_symbols.c
  modules/address_space.c
  modules/file_search.c
  modules/module.c
  modules/perf_chain.c
  modules/perf_tasks.c
  names/demangle.c
  names/kernel.c
  names/msvc_demangle.c
  names/names.c
  names/pe_names.c
  pe/pdb.c
  pe/pe_file.c
  pe/pe_symbols.c
  unwind/pe_unwind_table.c
  unwind/perf_registers.c
  unwind/unwind.c
  unwind/unwind_cache.c
  unwind/unwind_elf.c
  unwind/unwind_pe.c
  unwind/unwind_rule.c
  unwind/wine_frame.c
  unwind/x86_code.c
)
target_include_directories(qprof_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR} ${DEBUGINFOD_INCLUDE_DIRS})
target_link_libraries(qprof_symbols
  PUBLIC qprof_formats PkgConfig::ELFUTILS
  PRIVATE PkgConfig::ISAL LibLZMA::LibLZMA ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
