/* Writes the report as json/report.schema.json describes it. */
#pragma once

#include "export/report/words.h"
#include "util/json_writer.h"

void report_json_write(FILE *out, const struct report *report);

/* Parts that other writers share. */
void report_json_add(struct json_writer *json, const char *key, struct words *words,
                     bool with_paths);
/* Adds the fields that a hitch and a slowdown have in common to the object that is open. */
void report_json_add_blame(struct json_writer *json, struct words *words,
                           const struct hitch *hitch);
void report_json_add_path(struct json_writer *json, struct words *words,
                          const struct frame_row *row, const segment_list *path);
