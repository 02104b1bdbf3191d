/* Folders laid out as the kernel's, in the scratch folder, and what the sources read from them. */
#pragma once

#include "record/machine/readings.h"
#include "support/unit.h"
#include "util/time.h"

/* These make the folders above `path`. A file that is there is written over in place. */
void put_bytes(const char *path, const void *bytes, size_t size);
void put(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
void put_link(const char *path, const char *target);

/* An empty list, which the scratch scope owns. */
reading_list *new_readings(void);
/* Of a counter's readings, or -1 if there are none. `program` is "" for most. */
int64_t sum_of(const reading_list *readings, enum noted_counter counter, const char *program);
int64_t last_of(const reading_list *readings, enum noted_counter counter);
