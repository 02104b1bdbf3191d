/* The parts of the JSON report that say what matters most. */
#pragma once

#include "export/report/words.h"
#include "util/json_writer.h"

/* Adds the members `findings`, `gains` and `startup`. */
void finding_json_add(struct json_writer *json, struct words *words,
                      const struct process_report *process);
