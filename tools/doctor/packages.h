/* The commands that install things on this distribution. One that is not known gets Debian's. */
#pragma once

struct package_commands {
    const char *family; /* as os-release names it */
    const char *loader, *driver;
    const char *vulkan_32; /* the loader and the drivers */
    const char *compiler_32;
    const char *upgrade, *remove_qprof;
};

const struct package_commands *package_commands(void);
