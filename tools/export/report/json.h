/* Writes the report as json/report.schema.json describes it. */
#pragma once

#include "export/report/words.h"
#include "util/json_writer.h"

void report_json_write(FILE *out, const struct report *report);

/* The same as a member of other JSON. */
void report_json_add(struct json_writer *json, const char *key, struct words *words,
                     bool with_hitches);
/* Adds the fields that a hitch and a slowdown have in common to the object that is open. */
void report_json_add_blame(struct json_writer *json, struct words *words,
                           const struct hitch *hitch);
