/* Reads the outputs with other people's parsers. */
#pragma once

/* Fails the test unless the text is valid against json/NAME.schema.json. */
void assert_valid_json(const char *text, const char *name);

/* Prints a Python expression of `j`, the parsed text, or of `rows`, if it is CSV. */
const char *json_eval(const char *text, const char *expression);
const char *csv_eval(const char *text, const char *expression);

/* Opens a page in Chromium, and gives what the steps print. See tests/tools/pageshot. */
const char *page_steps(const char *path, const char *const *steps);
