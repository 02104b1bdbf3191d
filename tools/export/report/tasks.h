/* A process's totals by ITT task, as a table and as JSON. */
#pragma once

#include "export/report/terminal.h"
#include "export/report/words.h"
#include "util/json_writer.h"

/* Unless `all` is set, it lists only the first few, and none for a process that has frames. */
void tasks_write_text(struct terminal *terminal, struct words *words,
                      const struct process_report *process, bool all);
void tasks_add_json(struct json_writer *json, struct words *words, const task_list *tasks);
