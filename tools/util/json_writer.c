#include "util/json_writer.h"

#include <float.h>
#include <math.h>

#include "util/text.h"

/* A trace has millions of numbers, and fprintf() would take a third of its time. */
static void put_number(FILE *out, uint64_t value, int least_digits)
{
    char digits[20];
    int count = 0;

    for (; value || count < least_digits; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count)
        putc_unlocked(digits[--count], out);
}

static void begin_line(struct json_writer *json)
{
    putc_unlocked('\n', json->out);
    for (unsigned i = 0; i < 2 * json->depth; i++)
        putc_unlocked(' ', json->out);
}

static void begin_item(struct json_writer *json, const char *key)
{
    if (json->has_items)
        putc_unlocked(',', json->out);
    if (json->depth && json->depth <= json->indented_depth)
        begin_line(json);
    else if (json->has_items && json->indented_depth)
        putc_unlocked(' ', json->out);
    if (key) {
        text_print_json(json->out, key, json->in_html);
        putc_unlocked(':', json->out);
        if (json->indented_depth)
            putc_unlocked(' ', json->out);
    }
    json->has_items = true;
}

static void begin(struct json_writer *json, const char *key, char bracket)
{
    begin_item(json, key);
    putc_unlocked(bracket, json->out);
    json->depth++;
    json->has_items = false;
}

static void end(struct json_writer *json, char bracket)
{
    if (json->depth-- <= json->indented_depth && json->has_items)
        begin_line(json);
    putc_unlocked(bracket, json->out);
    if (!json->depth)
        putc_unlocked('\n', json->out);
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
    if (value < 0)
        putc_unlocked('-', json->out);
    put_number(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

void json_uint(struct json_writer *json, const char *key, uint64_t value)
{
    begin_item(json, key);
    put_number(json->out, value, 1);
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
    put_number(json->out, value / 1000, 1);
    putc_unlocked('.', json->out);
    put_number(json->out, value % 1000, 3);
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
    begin_item(json, key);
    fputs(value ? "true" : "false", json->out);
}
