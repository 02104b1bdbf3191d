#include "readers.h"

#include "support/test.h"

static const char *python(const char *text, const char *program)
{
    const char *path = scratch_write("output", text, strlen(text));

    /* Debian's modules are installed for Debian's Python. */
    return run_ok(&(struct command){
                      .argv = LIST("/usr/bin/python3", "-X", "utf8", "-c",
                                   scratch_printf("import csv, json, sys\n"
                                                  "file = open(sys.argv[1], newline='')\n%s",
                                                  program),
                                   path)})
        ->out;
}

void assert_valid_json(const char *text, const char *name)
{
    python(text, scratch_printf("import jsonschema\n"
                                "schema = json.load(open('%s/json/%s.schema.json'))\n"
                                "jsonschema.validate(json.load(file), schema)",
                                SOURCE_DIR, name));
}

const char *json_eval(const char *text, const char *expression)
{
    return python(text, scratch_printf("j = json.load(file)\nprint(%s, end='')", expression));
}

const char *csv_eval(const char *text, const char *expression)
{
    return python(text, scratch_printf("rows = list(csv.DictReader(file, strict=True))\n"
                                       "print(%s, end='')",
                                       expression));
}
