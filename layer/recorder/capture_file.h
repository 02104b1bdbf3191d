/* This process's file in the capture folder. After init, only the writer thread may call. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "common/owned_file.h"
#include "common/sideband.h"

struct capture_file {
    char folder[PATH_MAX]; /* empty: pick one in `home` */
    char home[PATH_MAX];
    char process_name[16];
    struct owned_file out;
    off_t size;
    int64_t next_attempt_ns;
    int last_errno;
    bool complained;
};

/* Does no I/O: the file is made by the first append. `folder` may be empty. */
void capture_file_init(struct capture_file *file, const char *folder);
void capture_file_finish(struct capture_file *file);

/* Reads the process's name into `process_name`. */
void capture_file_read_process_name(struct capture_file *file);

/* Appends all of the parts or none. On failure `last_errno` says why, and the user is told once. */
bool capture_file_append(struct capture_file *file, const struct iovec *parts, int part_count);

/* Rewrites the header with the changing fields of `status`, if there is a file. */
void capture_file_update_header(struct capture_file *file, struct sb_header status);
