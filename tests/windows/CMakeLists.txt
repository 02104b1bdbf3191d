find_program(CLANG clang REQUIRED)
find_program(LLD_LINK lld-link REQUIRED)
set(out ${PROJECT_BINARY_DIR}/tests/libexec)
set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(msvc ${CLANG} --target=x86_64-pc-windows-msvc -c)
set(link ${LLD_LINK} /dll /nodefaultlib)

add_custom_command(
  OUTPUT ${out}/host.exe ${out}/mingw.dll ${out}/msvc.dll ${out}/frames.dll ${out}/entry.dll
         ${out}/i386.dll
  BYPRODUCTS ${out}/msvc.pdb ${out}/frames.pdb ${out}/entry.pdb
  COMMAND ${CMAKE_COMMAND} -E make_directory ${out}
  COMMAND ${MINGW_GCC} -O2 -g -Wall -fno-optimize-sibling-calls ${source}/host.c -o ${out}/host.exe
  COMMAND ${MINGW_GCC} -O2 -g -Wall -shared ${source}/work.c -o ${out}/mingw.dll
  COMMAND ${msvc} -O2 -g -gcodeview -x c++ ${source}/work.c -o work.obj
  COMMAND ${msvc} ${source}/frames.s -o frames.obj
  COMMAND ${CLANG} --target=i686-w64-mingw32 -c -O2 -fno-omit-frame-pointer ${source}/work.c
          -o work32.obj
  COMMAND ${link} /debug /noentry work.obj /out:${out}/msvc.dll
  COMMAND ${link} /debug /entry:frames frames.obj work.obj /out:${out}/frames.dll
  COMMAND ${link} /debug /entry:work work.obj /out:${out}/entry.dll
  COMMAND ${link} /debug:symtab /safeseh:no /lldmingw /entry:work work32.obj /out:${out}/i386.dll
  DEPENDS programs/host.c programs/work.c programs/frames.s VERBATIM)
add_custom_target(windows_modules DEPENDS ${out}/host.exe)
add_subdirectory(loader)
add_dependencies(windows_modules load_pe load_pe32)

qprof_e2e_test(windows LIBS test_sampling test_wine)
qprof_e2e_test(wine_threads LIBS test_sampling test_wine)
qprof_unit_test(unwind_pe LIBS qprof_symbols)
add_dependencies(e2e_windows windows_modules)
add_dependencies(e2e_wine_threads windows_modules)
add_dependencies(unit_unwind_pe windows_modules)
