#include "doctor/packages.h"

#include <string.h>

#include "record/proc/proc.h"
#include "util/alloc.h"

static const struct package_commands families[] = {
    {
        .family = "debian",
        .loader = "sudo apt install libvulkan1",
        .driver = "sudo apt install mesa-vulkan-drivers",
        .vulkan_32 = "sudo dpkg --add-architecture i386 && sudo apt update && "
                     "sudo apt install libvulkan1:i386 mesa-vulkan-drivers:i386",
        .compiler_32 = "sudo apt install gcc-multilib",
        .upgrade = "sudo apt update && sudo apt upgrade",
        .remove_qprof = "sudo apt purge qprof",
    },
    {
        .family = "fedora",
        .loader = "sudo dnf install vulkan-loader",
        .driver = "sudo dnf install mesa-vulkan-drivers",
        .vulkan_32 = "sudo dnf install vulkan-loader.i686 mesa-vulkan-drivers.i686",
        .compiler_32 = "sudo dnf install glibc-devel.i686",
        .upgrade = "sudo dnf upgrade",
        .remove_qprof = "sudo dnf remove qprof",
    },
    {
        .family = "arch",
        .loader = "sudo pacman -S vulkan-icd-loader",
        .driver = "sudo pacman -S vulkan-driver",
        .vulkan_32 = "sudo pacman -S lib32-vulkan-icd-loader lib32-vulkan-driver",
        .compiler_32 = "sudo pacman -S lib32-gcc-libs",
        .upgrade = "sudo pacman -Syu",
        .remove_qprof = "sudo pacman -R qprof",
    },
};

const struct package_commands *package_commands(void)
{
    char text[4096], *rest = text;

    proc_read(text, sizeof(text), "/etc/os-release");
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *key = strsep(&line, "=");
        if (strcmp(key, "ID") != 0 && strcmp(key, "ID_LIKE") != 0)
            continue;
        for (const char *word; (word = strsep(&line, " \"'"));) {
            for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
                if (!strcmp(word, families[i].family))
                    return &families[i];
            }
        }
    }
    return &families[0];
}
