/* Finds out what Wine calls a Linux thread, in this process or another of the same word size. The
 * layer and the recorder share it. Reads cannot fault, and the thread may be running. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define WINE_UNIX_LIBRARY "ntdll.so"
#define WINE_PROGRAM_NAME_SIZE 256

struct wine_client_id {
    uint32_t pid, tid;
};

/* False for a thread that Wine did not make, or has not set up yet. */
bool wine_teb_read_ids(pid_t tid, struct wine_client_id *ids);

/* Such as "game.exe", or "" if `pid` runs none. 0 is this process. The kernel's name for a process
 * is that of its first thread, which games rename. */
void wine_program_name(pid_t pid, char name[static WINE_PROGRAM_NAME_SIZE]);
