/* Members that several objects of the JSON report have. */
#pragma once

#include "export/report/words.h"
#include "util/json_writer.h"

/* `thread`, `tid` and `queue`. */
void json_add_executor(struct json_writer *json, struct words *words, struct executor executor);
void json_add_ranking(struct json_writer *json, const char *key, struct words *words,
                      const struct ranking *ranking);
void json_add_caveat(struct json_writer *json, const struct caveat *caveat);
