/* Writes the report as json/report.schema.json describes it. */
#pragma once

#include "analysis/report.h"
#include "util/json_writer.h"

void report_json_write(FILE *out, struct report *report);

/* Parts that other writers share. */
void report_json_add(struct json_writer *json, const char *key, struct report *report,
                     bool with_paths);
void report_json_add_path(struct json_writer *json, struct report *report,
                          struct found_frame frame);
