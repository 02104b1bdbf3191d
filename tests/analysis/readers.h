/* Reads the outputs with other people's parsers. */
#pragma once

/* Fails the test unless the text is valid against json/NAME.schema.json. */
void assert_valid_json(const char *text, const char *name);

/* Prints a Python expression of `j`, the parsed text, or of `rows`, if it is CSV. */
const char *json_eval(const char *text, const char *expression);
const char *csv_eval(const char *text, const char *expression);
