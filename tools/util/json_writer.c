#include "util/json_writer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "util/text.h"

static void begin_item(struct json_writer *json, const char *key)
{
    if (json->has_items)
        putc(',', json->out);
    if (json->depth && json->depth <= json->indented_depth)
        fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
    else if (json->has_items && json->indented_depth)
        putc(' ', json->out);
    if (key) {
        text_print_json(json->out, key, json->in_html);
        fputs(json->indented_depth ? ": " : ":", json->out);
    }
    json->has_items = true;
}

static void begin(struct json_writer *json, const char *key, char bracket)
{
    begin_item(json, key);
    putc(bracket, json->out);
    json->depth++;
    json->has_items = false;
}

static void end(struct json_writer *json, char bracket)
{
    if (json->depth-- <= json->indented_depth && json->has_items)
        fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
    putc(bracket, json->out);
    if (!json->depth)
        putc('\n', json->out);
    json->has_items = json->depth > 0;
}

void json_begin_object(struct json_writer *json, const char *key)
{
    begin(json, key, '{');
}

void json_end_object(struct json_writer *json)
{
    end(json, '}');
}

void json_begin_array(struct json_writer *json, const char *key)
{
    begin(json, key, '[');
}

void json_end_array(struct json_writer *json)
{
    end(json, ']');
}

void json_null(struct json_writer *json, const char *key)
{
    begin_item(json, key);
    fputs("null", json->out);
}

void json_string(struct json_writer *json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    begin_item(json, key);
    text_print_json(json->out, text, json->in_html);
}

void json_int(struct json_writer *json, const char *key, int64_t value)
{
    begin_item(json, key);
    fprintf(json->out, "%" PRId64, value);
}

void json_uint(struct json_writer *json, const char *key, uint64_t value)
{
    begin_item(json, key);
    fprintf(json->out, "%" PRIu64, value);
}

void json_real(struct json_writer *json, const char *key, double value)
{
    char text[DBL_MAX_10_EXP + 8];

    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }

    /* qprof never calls setlocale(), so the point is a point. One decimal always stays. */
    int length = snprintf(text, sizeof(text), "%.3f", fabs(value) < 0.0005 ? 0 : value);
    while (text[length - 1] == '0' && text[length - 2] != '.')
        length--;
    begin_item(json, key);
    fwrite(text, 1, (size_t)length, json->out);
}

void json_thousandths(struct json_writer *json, const char *key, uint64_t value)
{
    begin_item(json, key);
    fprintf(json->out, "%" PRIu64 ".%03u", value / 1000, (unsigned)(value % 1000));
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
    begin_item(json, key);
    fputs(value ? "true" : "false", json->out);
}
