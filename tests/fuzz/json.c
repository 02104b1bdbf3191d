#include <json_object.h>
#include <json_tokener.h>

#include "fuzz.h"

bool fuzz_is_json(const char *text, size_t size)
{
    struct json_tokener *tokener = json_tokener_new();

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    struct json_object *value = json_tokener_parse_ex(tokener, text, (int)size);
    bool parsed = value;
    json_object_put(value);
    json_tokener_free(tokener);
    return parsed;
}
