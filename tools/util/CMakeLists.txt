qprof_module(util alloc.c file.c json_writer.c map.c message.c strtab.c text.c vec.c)
